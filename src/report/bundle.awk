# Makes the report's one page. The last file is the HTML frame. Each file before it goes where the
# frame has a comment that names its kind: <!-- logo -->, <!-- theme -->, <!-- styles --> or
# <!-- scripts -->.
#
# A page opened from a file cannot import anything, so the modules become one by losing their
# imports. Hence top-level names must differ between files. Indentation is dropped too, and so are
# comments that start a line or follow a semicolon. So no string may span lines or hold "; // ".

BEGIN {
    element["logo"] = "%s"
    element["theme"] = "<script>\n%s</script>\n"
    element["styles"] = "<style>\n%s</style>\n"
    element["scripts"] = "<script type=\"module\">\n%s</script>\n"
}

FILENAME ~ /\.html$/ {
    if ($1 == "<!--" && $2 in element) {
        split(element[$2], tags, "%s")
        printf "%s", tags[1]
        for (line = 1; line <= count[$2]; line++)
            print source[$2, line]
        printf "%s", tags[2]
    } else {
        print
    }
    next
}

{ sub(/^ +/, "") }

/^import / { skip_until = ";$" }
/^\/\*/ && !/\*\/ *[^ ]/ { skip_until = "\\*/$" }
skip_until {
    if ($0 ~ skip_until)
        skip_until = ""
    next
}

/./ && !/^\/\// {
    kind = FILENAME ~ /\.svg$/ ? "logo" : FILENAME ~ /\.css$/ ? "styles" : \
        FILENAME ~ /theme\.js$/ ? "theme" : "scripts"
    sub(/^export /, "")
    sub(/; \/\/ .*/, ";")
    source[kind, ++count[kind]] = $0
}
