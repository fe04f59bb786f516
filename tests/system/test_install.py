"""What `make install` gives. scripts/check-release tries the packages and the tarball."""

import re

from harness import PREFIX, SOURCE
from harness.emitters import library_environment

UNITS = PREFIX / "lib/systemd/system"


def test_every_unit_is_installed_and_systemd_accepts_it(stack):
    names = sorted(path.name for path in (SOURCE / "conf/systemd").iterdir())
    assert sorted(path.name for path in UNITS.iterdir()) == names
    result = stack.run("systemd-analyze", "verify", "--man=no", *(UNITS / name for name in names))
    assert "usagelog" not in result.stdout + result.stderr


def test_the_services_score_2_or_lower_for_exposure(stack):
    for service in UNITS.glob("*.service"):
        report = stack.run("systemd-analyze", "security", "--offline=true", service).stdout
        assert float(re.search(r"Overall exposure level for \S+ ([\d.]+)", report)[1]) <= 2.0


def test_the_units_and_cron_lines_name_this_prefix():
    cron = (PREFIX / "share/usagelog/usagelog.cron").read_text()
    units = "".join(path.read_text() for path in UNITS.iterdir())
    assert f"\nPATH={PREFIX}/bin:" in cron
    assert set(re.findall(r"ExecStart=(\S+)", units)) == {f"{PREFIX}/bin/usagelog",
                                                          f"{PREFIX}/bin/usagelogd"}
    assert set(re.findall(r"--env-file (\S+)", cron + units)) == {
        f"{PREFIX}/etc/usagelog/usagelog.env"}


def test_no_env_file_is_installed():
    assert not (PREFIX / "etc").exists()


def test_the_package_has_the_programs_version(stack):
    version = stack.usagelog("--version").stdout.split()[1]
    assert (SOURCE / "debian/changelog").read_text().startswith(f"usagelog ({version}) ")


def test_a_c_program_links_through_pkg_config(stack):
    stack.use_local_mode()
    stack.usagelog("schema", "gen", "c", "--output", "usage_events.h")
    flags = stack.run("pkg-config", "--cflags", "--libs", "usagelog",
                      env=library_environment()).stdout.split()
    stack.run("cc", "-I.", "-o", "emit", SOURCE / "tests/release/emit.c", *flags)
    stack.run("./emit", env=library_environment())
    assert stack.lines()[0].endswith(" view=graph")
