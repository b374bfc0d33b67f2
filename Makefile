# Each target does its own set-up, under .tools/, given a JDK (17 or later), Rust, Python and make.

# `make test` has the ordinary compiles run Error Prone, so that none is done twice.
GRADLE_FLAGS :=
GRADLE = scripts/gradle --console=plain $(GRADLE_FLAGS)
# Cargo would ask make for job slots that it was not given.
CARGO := MAKEFLAGS= cargo
VENV := .tools/venv
# Compiling every module takes most of an install's time. Python compiles those that it imports, and must keep them.
PIP_INSTALL := pip install -q --no-compile
unexport PYTHONDONTWRITEBYTECODE
LIBRARY := libinvaract.$(if $(filter Darwin,$(shell uname -s)),dylib,so)

# PySpark is also a whole Spark distribution, with spark-submit.
SPARK_3 := .tools/pyspark-3.5.10
SPARK_4 := .tools/pyspark-4.1.4

# Beam pins other versions of PySpark's libraries, so it has a virtualenv of its own.
BEAM := .tools/beam-2.78
HATCHLING := .tools/hatchling-1.33.0
PRISM := .tools/prism-2.78.0

# So do dbt and SQLMesh.
DBT := .tools/dbt
SQLMESH := .tools/sqlmesh
FORMATS := .tools/formats
DATACONTRACT := .tools/datacontract-cli-1.2.8

# The servers of tests/clusters, and their clients.
MOTO := .tools/moto
POSTGRES := .tools/postgresql-18.6
JDK_21 := .tools/openjdk-21.0.10
CLUSTER_JARS := .tools/cluster-jars

RELEASE := .tools/release
QEMU := .tools/qemu-10.2.2
OLD_GLIBC := .tools/glibc-2.17
ACTIONLINT := .tools/actionlint-1.7.12
CONDA := micromamba create -q -y -c conda-forge

# The JVM tests that `make test` runs on each Spark. `make test-all` runs the rest on both.
# `slow` marks a test that repeats another on more formats, queries or rows. `every-spark` marks one whose subject
# differs between Sparks.
TAGS_41 := !slow
TAGS_35 := every-spark & !slow

.PHONY: dist demo test test-all lint test-rust test-launch bench bench-lint format generate record core clean
.PHONY: library spark-jar wheel lint-rust lint-java lint-python test-spark35 test-spark41 test-beam-java test-beam-python
.PHONY: check smoke test-launch-slow check-java-format release test-release test-installs oracle test-clusters
.PHONY: test-beam-slow bench-beam-java bench-beam-python bench-preflight

dist: core wheel spark-jar
	$(GRADLE) -q :beam-runner:jar
	cp target/release/invaract target/release/$(LIBRARY) beam-runner/java/build/libs/invaract-beam.jar \
	  rust-core/ffi/invaract.h dist/

spark-jar: library
	$(GRADLE) -q :spark-extension:jar
	mkdir -p dist
	cp spark-extension/build/libs/invaract-spark.jar dist/

wheel: core spark-jar $(HATCHLING)/ready
	rm -f dist/*.whl
	INVARACT_WHEEL_CORES=target/release $(HATCHLING)/bin/hatchling build -t wheel -d dist

# It builds its own jar and wheel on the debug core, which compiles much faster.
demo: export DIST := $(abspath target/demo)
demo: $(HATCHLING)/ready $(SPARK_4)/ready $(BEAM)/ready
	$(CARGO) build --locked
	$(GRADLE) -q -PcoreProfile=debug :spark-extension:jar
	rm -rf "$$DIST"
	INVARACT_WHEEL_CORES=target/debug $(HATCHLING)/bin/hatchling build -t wheel -d "$$DIST"
	cp spark-extension/build/libs/invaract-spark.jar "$$DIST"
	SPARK_HOME=$(abspath $(SPARK_4))/pyspark demo/run
	BEAM_PYTHON=$(abspath $(BEAM))/bin/python demo/beam/run

# The quick loop. It needs no JVM and no release build.
check: lint-rust lint-python test-rust

# The JVM tests that are tagged `smoke`, on Spark 4.1 and the debug core.
smoke:
	$(CARGO) build --locked
	$(GRADLE) -PcoreProfile=debug -Ptags=smoke testSpark41

# Three jobs keep two cores busy, as each also waits for downloads and for its own threads. The longest start first,
# and each prints its output when it ends.
test:
	$(MAKE) -j3 -O GRADLE_FLAGS=-Plint dist check-java-format lint-rust lint-python $(SPARK_3)/ready \
	  $(SPARK_4)/ready $(BEAM)/ready $(DBT)/ready $(FORMATS)/ready
	$(MAKE) -j3 -O -k GRADLE_FLAGS=-Plint -o core -o dist test-spark41 test-launch test-spark35 test-beam-java \
	  test-rust test-beam-python

# Adds every test that `make test` leaves out, the JVM tests less those of Delta and Iceberg on the other Sparks that
# are supported, a later Beam, and an install of the Python package from a git URL.
test-all: test
	$(MAKE) -o core -o dist test-launch-slow test-beam-slow
	$(MAKE) -o dist -o core test-clusters
	$(GRADLE) -Plint '-Ptags=!($(TAGS_41))' testSpark41
	$(GRADLE) -Plint '-Ptags=!($(TAGS_35))' testSpark35
	$(GRADLE) -Plint testSpark40 testSpark42 testSpark43 testBeam77
	$(BEAM)/bin/pytest beam-runner/python/tests -m from_source

lint: lint-rust lint-python lint-java

lint-rust:
	cargo fmt --check
	$(CARGO) clippy --locked --all-targets -- -D warnings

lint-python: $(VENV)/ready
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy

lint-java: core check-java-format
	$(GRADLE) -q -Plint testClasses spark41Classes beam70Classes

check-java-format:
	$(GRADLE) -q checkFormat

test-rust:
	$(CARGO) test --locked --no-fail-fast

test-spark35: core
	$(GRADLE) '-Ptags=$(TAGS_35)' testSpark35

test-spark41: core $(VENV)/ready
	$(GRADLE) '-Ptags=$(TAGS_41)' testSpark41

test-beam-java: core
	$(GRADLE) :jvm-shim:test testBeam70

# Whole jobs, launched with the release artefacts.
test-launch: dist $(VENV)/ready $(SPARK_3)/ready $(SPARK_4)/ready $(BEAM)/ready $(DBT)/ready $(FORMATS)/ready
	scripts/install-chromium
	$(VENV)/bin/pytest -m 'not slow and not clusters' --durations 10

test-launch-slow: dist $(VENV)/ready $(SPARK_3)/ready $(SPARK_4)/ready $(SQLMESH)/ready $(FORMATS)/ready $(DBT)/ready \
  $(DATACONTRACT)/ready
	$(VENV)/bin/pytest -m 'slow and not clusters'

# Spark against servers that the tests start on loopback. For example, `make test-clusters CLUSTERS='-k hdfs'`.
CLUSTERS :=
# The releases of Hudi, which are tested on Spark 3.5 alone.
HUDI := 1.0.2 1.2.0
# `CLUSTERS` may pick none of the tests of one run, and pytest then exits with 5.
OR_STOP = $(if $(CLUSTERS),|| test $$? = 5) || exit

test-clusters: dist $(VENV)/ready $(SPARK_3)/ready $(SPARK_4)/ready $(FORMATS)/ready $(MOTO)/ready \
  $(POSTGRES)/ready $(JDK_21)/ready $(CLUSTER_JARS)/ready
	for spark in $(SPARK_3) $(SPARK_4); do \
	  CLUSTERS_SPARK=$${spark##*-} $(VENV)/bin/pytest tests/clusters --durations 10 $(CLUSTERS) $(OR_STOP); \
	done
	for hudi in $(HUDI); do \
	  CLUSTERS_HUDI=$$hudi $(VENV)/bin/pytest tests/clusters/test_hudi.py $(CLUSTERS) $(OR_STOP); \
	done

test-beam-python: dist $(BEAM)/ready
	$(BEAM)/bin/pytest beam-runner/python/tests -m 'not from_source and not slow' --numprocesses 2 --durations 10

# Python's guards on portable runners, and Beam's own examples in both SDKs.
test-beam-slow: dist $(BEAM)/ready $(PRISM)/ready
	$(GRADLE) flinkJobServer testBeamExamples
	$(BEAM)/bin/pytest beam-runner/python/tests -m slow
	INVARACT_LIBRARY_PATH=$(abspath dist/$(LIBRARY)) $(BEAM)/bin/python scripts/beam_examples.py

# Generated jobs, judged by their data. For example, `make oracle ORACLE='--spark 3.5.10 --seed 7'`.
# See docs/dev/oracle.md.
ORACLE :=

oracle: spark-jar $(VENV)/ready $(SPARK_3)/ready $(SPARK_4)/ready $(FORMATS)/ready
	PYTHONPATH=tests $(VENV)/bin/python -m oracle --statements 2000 --shrink $(ORACLE)

# For example, `make bench BENCHMARKS=Tpcds`.
BENCHMARKS := Tpcds LargePlan SmallPlan StartUp Peer Folder Policy LintSize RowCheck Overwrite Rebuild

bench: core
	for name in $(filter-out LintSize,$(BENCHMARKS)); do $(GRADLE) -q benchSpark41 -Pbenchmark=$$name || exit; done
	$(if $(filter LintSize,$(BENCHMARKS)),scripts/bench_lint_size.py)

bench-beam-java: core
	$(GRADLE) -q benchBeam

bench-beam-python: core $(BEAM)/ready
	INVARACT_LIBRARY_PATH=$(abspath target/release/$(LIBRARY)) $(BEAM)/bin/python scripts/bench_beam_rows.py

bench-preflight: dist $(SPARK_4)/ready
	SPARK_HOME=$(abspath $(SPARK_4))/pyspark scripts/bench_preflight.py

bench-lint: core $(DATACONTRACT)/ready
	scripts/bench_lint.py

format: $(VENV)/ready
	cargo fmt
	$(GRADLE) -q format
	$(VENV)/bin/ruff format

# Rewrites the recorded plans, the C header and the generated pages, which tests compare with their sources.
generate: dist $(BEAM)/ready
	$(GRADLE) -Precord recordStatements testSpark35 --tests '*RecordedPlansTest' --tests '*EverydayProofsTest' \
	  testSpark41 --tests '*RecordedPlansTest' --tests '*VerdictCasesTest' testBeam70 --tests '*RecordedPipelinesTest'
	INVARACT_GENERATE=1 $(BEAM)/bin/pytest beam-runner/python/tests/test_recorded.py
	INVARACT_GENERATE=1 INSTA_UPDATE=always $(CARGO) test --locked

# The part of that which a new case or rule needs: the plans from Spark 4.1, the verdicts on them, and the pages.
record:
	$(CARGO) build --locked
	$(GRADLE) -Precord -PcoreProfile=debug testSpark41 --tests '*VerdictCasesTest'
	INVARACT_GENERATE=1 INSTA_UPDATE=always $(CARGO) test --locked

library:
	$(CARGO) build --locked --release --lib

# The library and the command.
core: library
	$(CARGO) build --locked --release

clean:
	rm -rf target dist build */build beam-runner/java/build .gradle demo/output

# The jars and the wheels for every platform, and a Maven repository of the jars. See docs/dev/releases.md.
release: $(RELEASE)/ready $(HATCHLING)/ready
	PATH="$(abspath $(RELEASE))/bin:$$PATH" scripts/cross-build
	rm -rf dist/release
	$(GRADLE) -q -Pcores=target/cores publishAllPublicationsToReleaseRepository
	cp spark-extension/build/libs/invaract-spark.jar beam-runner/java/build/libs/invaract-beam.jar dist/release/
	for cores in target/cores/*; do \
	  INVARACT_WHEEL_PLATFORM=$$(basename $$cores) INVARACT_WHEEL_CORES=$$cores \
	    $(HATCHLING)/bin/hatchling build -t wheel -d dist/release || exit; \
	done

# Needs Linux on x86_64, and micromamba.
test-release: release $(QEMU)/ready $(OLD_GLIBC)/ready $(ACTIONLINT)/ready
	$(ACTIONLINT)/bin/actionlint
	$(RELEASE)/bin/pytest tests/release/test_builds.py
	$(MAKE) test-installs

# Installs what is already in dist/release, on any of its platforms, and the command from the last commit.
test-installs: $(RELEASE)/ready $(BEAM)/ready $(SPARK_3)/ready $(SPARK_4)/ready
	$(RELEASE)/bin/pytest tests/release/test_installs.py

$(RELEASE)/ready: requirements-release.txt
	python3 -m venv $(RELEASE)
	$(RELEASE)/bin/$(PIP_INSTALL) -r requirements-release.txt
	touch $@

.tools/qemu-%/ready:
	$(CONDA) -p $(abspath $(@D)) qemu-execve-aarch64=$*
	touch $@

.tools/glibc-%/ready:
	$(CONDA) -p $(abspath $(@D)) --no-deps sysroot_linux-64=$* sysroot_linux-aarch64=$*
	touch $@

.tools/postgresql-%/ready:
	$(CONDA) -p $(abspath $(@D)) postgresql=$*
	touch $@

.tools/openjdk-%/ready:
	$(CONDA) -p $(abspath $(@D)) openjdk=$*
	touch $@

# Beam's local runner, which DirectRunner would download.
.tools/prism-%/ready:
	$(CONDA) -p $(abspath $(@D)) go-nocgo=1.26
	CGO_ENABLED=0 GOBIN=$(abspath $(@D)) $(@D)/bin/go install github.com/apache/beam/sdks/v2/go/cmd/prism@v$*
	touch $@

.tools/actionlint-%/ready:
	$(CONDA) -p $(abspath $(@D)) actionlint=$*
	touch $@

$(VENV)/ready: requirements-dev.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/$(PIP_INSTALL) -r requirements-dev.txt
	touch $@

$(BEAM)/ready: requirements-beam.txt
	python3 -m venv $(BEAM)
	$(BEAM)/bin/$(PIP_INSTALL) -r requirements-beam.txt
	touch $@

$(DBT)/ready $(SQLMESH)/ready $(MOTO)/ready: .tools/%/ready: requirements-%.txt
	python3 -m venv $(@D)
	$(@D)/bin/$(PIP_INSTALL) -r $<
	touch $@

$(FORMATS)/ready: spark-extension/build.gradle
	$(GRADLE) -q formatJars
	touch $@

$(CLUSTER_JARS)/ready: tests/clusters/jars.gradle
	$(GRADLE) -q clusterJars
	touch $@

.tools/datacontract-cli-%/ready:
	python3 -m venv $(@D)
	$(@D)/bin/pip install -q datacontract-cli==$*
	touch $@

.tools/hatchling-%/ready:
	python3 -m venv $(@D)
	$(@D)/bin/$(PIP_INSTALL) hatchling==$*
	touch $@

# Any pip serves, and Hatchling's virtualenv is the quickest to make.
.tools/pyspark-%/ready: | $(HATCHLING)/ready
	$(HATCHLING)/bin/$(PIP_INSTALL) --upgrade --target $(@D) pyspark==$*
	touch $@
