AC_PREREQ([2.69])
AC_INIT([usagelog], [0.3.0])
AC_CONFIG_SRCDIR([data/events.json])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

# USAGELOG_NEED(VARIABLE, MODULE, DEBIAN-PACKAGE)
AC_DEFUN([USAGELOG_NEED],
  [PKG_CHECK_MODULES([$1], [$2], [], [AC_MSG_ERROR([$2 is missing; Debian has it in $3])])])
USAGELOG_NEED([SODIUM], [libsodium >= 1.0.18], [libsodium-dev])
USAGELOG_NEED([JANSSON], [jansson >= 2.13], [libjansson-dev])
USAGELOG_NEED([HIREDIS], [hiredis >= 0.14], [libhiredis-dev])
USAGELOG_NEED([NETTLE], [nettle >= 3.7], [nettle-dev])
USAGELOG_NEED([ZLIB], [zlib], [zlib1g-dev])
USAGELOG_NEED([FCGI], [fcgi >= 2.4.2], [libfcgi-dev])
USAGELOG_NEED([OPENSSL], [openssl >= 1.1.1], [libssl-dev])

PKG_CHECK_MODULES([CMOCKA], [cmocka >= 1.1], [],
  [AC_MSG_NOTICE([cmocka is missing, so "make check" will not build])])
# hiredis's headers do not pass our warnings, so include them as system headers.
HIREDIS_CFLAGS=`echo " $HIREDIS_CFLAGS" | sed 's/ -I/ -isystem /g'`
AC_CHECK_HEADERS([linux/openat2.h])

STRICT_CFLAGS="-std=c11 -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes"
STRICT_CFLAGS="$STRICT_CFLAGS -Wmissing-prototypes -Wwrite-strings -Wvla -fstack-protector-strong"

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [STRICT_CFLAGS="$STRICT_CFLAGS -Werror"])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers], [build with AddressSanitizer and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
  [STRICT_CFLAGS="$STRICT_CFLAGS -fsanitize=address,undefined -fno-sanitize-recover=all"])
AC_SUBST([STRICT_CFLAGS])

AC_ARG_WITH([systemdsystemunitdir],
  [AS_HELP_STRING([--with-systemdsystemunitdir=DIR],
    [where the units go @<:@PREFIX/lib/systemd/system@:>@])],
  [], [with_systemdsystemunitdir='${prefix}/lib/systemd/system'])
AS_CASE([$with_systemdsystemunitdir], [yes], [AC_MSG_ERROR([--with-systemdsystemunitdir needs DIR])],
  [no], [with_systemdsystemunitdir=])
AC_SUBST([systemdsystemunitdir], [$with_systemdsystemunitdir])

AC_ARG_WITH([nginx-group],
  [AS_HELP_STRING([--with-nginx-group=GROUP], [who may use the systemd socket @<:@www-data@:>@])],
  [], [with_nginx_group=www-data])
AC_SUBST([NGINX_GROUP], [$with_nginx_group])

AM_CONDITIONAL([CAN_RUN_PROGRAMS], [test "$cross_compiling" != yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
