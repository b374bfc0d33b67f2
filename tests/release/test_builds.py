"""Each platform's core is in the jars and in its wheel, and asks no more than its tag says."""

import base64
import hashlib
import io
import json
import os
import struct
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import pytest
from artefacts import MAVEN, RELEASE, VERSION
from conftest import ROOT
from elftools.elf.elffile import ELFFile
from macholib import mach_o
from macholib.MachO import MachO

TOOLS = ROOT / ".tools"
EXPORTS = [
    "invaract_dispatch",
    "invaract_free",
    "Java_com_invaract_verification_bridge_NativeCore_dispatch",
]

#: The oldest system on which pip has to find each platform's wheel.
OLDEST = {
    "linux-x86_64": "manylinux2014_x86_64",
    "linux-aarch64": "manylinux2014_aarch64",
    "macos-x86_64": "macosx_11_0_x86_64",
    "macos-aarch64": "macosx_11_0_arm64",
}

CONTRACT = "{id: orders, version: 1.0, outputs: [{name: out, location: /lake/out, format: FORMAT}]}"


def cores_in(archive):
    """Returns the libraries in a jar or a wheel, by platform."""
    with zipfile.ZipFile(archive) as files:
        names = [name for name in files.namelist() if "libinvaract." in name]
        return {name.split("/")[-2]: files.read(name) for name in names}


@pytest.fixture(scope="module")
def cores():
    return cores_in(RELEASE / "invaract-spark.jar")


def download(platform, folder):
    pip = [sys.executable, "-m", "pip", "download", "--no-index", "--no-deps", "-f", RELEASE]
    command = [*pip, "--platform", platform, "-d", folder, "invaract"]
    return subprocess.run(command, capture_output=True, text=True)


def test_both_jars_hold_every_core(cores):
    assert cores.keys() == OLDEST.keys()
    assert cores_in(RELEASE / "invaract-beam.jar") == cores


@pytest.mark.parametrize("platform", OLDEST)
def test_pip_picks_the_wheel_that_holds_the_core_of_its_platform(cores, tmp_path, platform):
    download(OLDEST[platform], tmp_path).check_returncode()

    [wheel] = tmp_path.iterdir()
    assert cores_in(wheel) == {platform: cores[platform]}
    with zipfile.ZipFile(wheel) as files:
        assert files.getinfo(f"invaract/native/{platform}/invaract").external_attr >> 16 & 0o100
        assert cores_in(io.BytesIO(files.read("invaract/invaract-spark.jar"))) == cores


@pytest.mark.parametrize(
    "platform",
    ["win_amd64", "musllinux_1_2_x86_64", "manylinux2010_x86_64", "macosx_10_15_x86_64"],
)
def test_pip_finds_no_wheel_for_another_platform(tmp_path, platform):
    assert "No matching distribution found for invaract" in download(platform, tmp_path).stderr


def test_a_build_from_source_on_windows_says_why_it_stops(tmp_path):
    [python] = TOOLS.glob("hatchling-*/bin/python")
    build = (
        "import platform, hatchling.build; platform.system = lambda: 'Windows';"
        f" hatchling.build.build_wheel({str(tmp_path)!r})"
    )

    done = subprocess.run([python, "-c", build], cwd=ROOT, capture_output=True, text=True)

    assert "Invaract does not run on Windows" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(("cpu", "machine"), [("x86_64", "EM_X86_64"), ("aarch64", "EM_AARCH64")])
def test_a_linux_core_needs_only_glibc_2_17(cores, cpu, machine):
    elf = ELFFile(io.BytesIO(cores[f"linux-{cpu}"]))

    needed = {tag.needed for tag in elf.get_section_by_name(".dynamic").iter_tags("DT_NEEDED")}
    versions = [
        tuple(map(int, version.name.removeprefix("GLIBC_").split(".")))
        for _, of_library in elf.get_section_by_name(".gnu.version_r").iter_versions()
        for version in of_library
    ]
    symbols = elf.get_section_by_name(".dynsym").iter_symbols()
    assert elf["e_machine"] == machine
    assert needed <= {
        *("libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0"),
        *("ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"),
    }
    assert max(versions) <= (2, 17)
    assert {it.name for it in symbols if it["st_shndx"] != "SHN_UNDEF"} >= set(EXPORTS)


@pytest.mark.parametrize("cpu", ["x86_64", "aarch64"])
def test_a_linux_core_passes_and_refuses_a_pipeline_on_glibc_2_17(cores, tmp_path, cpu):
    (tmp_path / "libinvaract.so").write_bytes(cores[f"linux-{cpu}"])
    compiler = [sys.executable, "-m", "ziglang", "cc", "-target", f"{cpu}-linux-gnu.2.17"]
    subprocess.run(
        [*compiler, f"-I{ROOT}/rust-core/ffi", ROOT / "tests/hello.c", "-L.", "-linvaract"]
        + ["-O1", "-o", "hello"],
        cwd=tmp_path,
        env={**os.environ, "ZIG_GLOBAL_CACHE_DIR": str(ROOT / "target/cross/zig")},
        check=True,
    )
    glibc = TOOLS / f"glibc-2.17/{cpu}-conda-linux-gnu/sysroot/lib64"
    [qemu] = TOOLS.glob("qemu-*/bin/qemu-execve-aarch64")
    loader = [glibc / "ld-2.17.so", "--library-path", f"{glibc}:{tmp_path}"]
    program = [*([qemu] if cpu == "aarch64" else []), *loader, tmp_path / "hello"]
    recorded = (ROOT / "rust-core/service/tests/recorded/beam-python.jsonl").read_text()
    pipeline = json.loads(recorded.splitlines()[0])["checkPipeline"]

    def ask(*requests):
        printed = subprocess.check_output([*program, *map(json.dumps, requests)])
        return json.loads(printed.splitlines()[len(requests) - 1])

    def verdict(declared_format):
        text = CONTRACT.replace("FORMAT", declared_format)
        files = {"c": {"base64": base64.b64encode(text.encode()).decode()}}
        opening = {"settings": {"contract": "c"}, "workingDirectory": "file:/", "files": files}
        opening["engine"] = "beamPython"
        gate = ask({"open": opening})["opened"]["gate"]
        return ask({"open": opening}, {"checkPipeline": {**pipeline, "gate": gate}})

    assert ask({"hello": {}})["hello"]["version"] == VERSION
    assert list(verdict("parquet")) == ["pass"]
    [violation] = verdict("csv")["refuse"]["result"]["violations"]
    assert violation["type"] == "OUTPUT_FORMAT_MISMATCH"


def mach_o_header(core, folder):
    (folder / "libinvaract.dylib").write_bytes(core)
    [header] = MachO(str(folder / "libinvaract.dylib")).headers
    return header, {load.cmd: command for load, command, _ in header.commands}


@pytest.mark.parametrize(("cpu", "machine"), [("x86_64", "x86_64"), ("aarch64", "ARM64")])
def test_a_macos_core_needs_only_the_system_of_macos_11(cores, tmp_path, cpu, machine):
    core = cores[f"macos-{cpu}"]

    header, commands = mach_o_header(core, tmp_path)

    table = commands[mach_o.LC_SYMTAB]
    names = core[table.stroff : table.stroff + table.strsize].decode().split("\0")
    assert mach_o.CPU_TYPE_NAMES[header.header.cputype] == machine
    assert commands[mach_o.LC_BUILD_VERSION].minos <= 11 << 16
    assert {os.path.dirname(path) for _, _, path in header.walkRelocatables()} == {"/usr/lib"}
    assert set(names) >= {f"_{name}" for name in EXPORTS}


def test_the_core_for_apple_silicon_matches_its_signature(cores, tmp_path):
    """macOS kills a process that loads one which does not, and stripping rewrites the file."""
    core = cores["macos-aarch64"]
    start = mach_o_header(core, tmp_path)[1][mach_o.LC_CODE_SIGNATURE].dataoff

    # The code directory is the signature's first blob, and has a SHA-256 for each page before it.
    directory = start + struct.unpack_from(">I", core, start + 16)[0]
    hashes, count, limit, page_bits = struct.unpack_from(">I8xII3xB", core, directory + 16)
    signed, size = core[:limit], 1 << page_bits

    pages = [hashlib.sha256(signed[at : at + size]).digest() for at in range(0, limit, size)]
    assert limit == start
    assert core[directory + hashes :][: 32 * count] == b"".join(pages)


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        ("invaract-spark", "com/invaract/sparkadapter/InvaractSparkPlugin"),
        ("invaract-beam", "com/invaract/beamadapter/InvaractRunner"),
    ],
)
def test_a_jar_is_published_with_sources_javadoc_and_no_dependency(name, entry):
    stem = MAVEN / "com/invaract" / name / VERSION / f"{name}-{VERSION}"

    pom = ElementTree.parse(f"{stem}.pom")

    assert pom.findtext("{*}licenses/{*}license/{*}name") == "Apache-2.0"
    assert pom.find(".//{*}dependency") is None
    assert stem.with_name(f"{stem.name}.jar").read_bytes() == (RELEASE / f"{name}.jar").read_bytes()
    for classifier, suffix in [("sources", "java"), ("javadoc", "html")]:
        with zipfile.ZipFile(f"{stem}-{classifier}.jar") as jar:
            assert f"{entry}.{suffix}" in jar.namelist()
            assert f"com/invaract/verification/Violation.{suffix}" in jar.namelist()
