#!/usr/bin/env bats
# Runs the Java tests tagged rdma: those of the struct layouts here, and all others in guests of scripts/rdma-vm.

source "$BATS_TEST_DIRNAME/helpers.bash"

work=$BATS_FILE_TMPDIR
# New code costs the emulator more than it costs a CPU, so a method is compiled only once it is hotter than usual.
java=(java "${QUICK_JVM[@]}" -XX:CompileThresholdScaling=5 -XX:-UsePerfData --enable-native-access=ALL-UNNAMED
  -cp "$work/jars/*")
junit=(execute --scan-classpath "$work/jars/tests.jar" --include-tag rdma --include-engine junit-jupiter
  --disable-banner --disable-ansi-colors --details testfeed --config junit.jupiter.execution.timeout.default=9m)
LAYOUT_TESTS='.*\.ib\..*Test'

setup_file() {
  build_jccl
  export PATH=$jdk/bin:$PATH
  collect_jars
  cc -shared -fPIC -O -Wall -Wextra -Werror -o verbs_faults.so "$checkout/system-tests/src/test/c/verbs_faults.c"
  fill_cache rank
  # The layout tests only load JUnit here. Their own test, below, judges them.
  fill_cache junit "${junit[@]}" --include-classname "$LAYOUT_TESTS" || :
}

# fill_cache NAME [JUNIT_ARGUMENT...]: most of a guest's time goes into starting JVMs, which these caches halve.
# They must hold no code for this machine's own CPU. Nor do they hold profiles, from which each JVM would compile all
# that was hot here.
fill_cache() {
  "${java[@]}" "-XX:AOTCacheOutput=$1.aot" -XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching \
    -XX:-AOTRecordTraining FillCache "${@:2}" >"$1.log"
}

# A guest reads a few jars much faster than many class files.
collect_jars() {
  local maven=(mvn --batch-mode --quiet --file "$checkout/pom.xml") jars=$checkout/system-tests/target/rdma engine
  rm -rf "$jars"
  "${maven[@]}" --projects system-tests --also-make -DskipTests package dependency:copy-dependencies \
    -DoutputDirectory=target/rdma -DexcludeGroupIds=org.slf4j,org.jcuda,com.tngtech,com.code-intelligence
  mv "$jars" jars
  # The console launcher brings all of JUnit with it.
  engine=$(basename jars/junit-platform-engine-*.jar .jar)
  rm jars/junit-*.jar
  "${maven[@]}" --non-recursive dependency:copy -DoutputDirectory="$PWD/jars" \
    -Dartifact="org.junit.platform:junit-platform-console-standalone:${engine#junit-platform-engine-}"
  mkdir classes
  cp -r "$checkout"/{transport-ib,system-tests}/target/test-classes/. classes
  javac -proc:none -cp 'classes:jars/*' -d classes "$checkout/examples/HelloAllReduce.java" "$BATS_TEST_DIRNAME"/rdma/*.java
  jar --create --no-compress --file jars/tests.jar -C classes .
}

# assert_tests_pass CLASSES [WRAPPER...]: a skipped test counts as a failure. After a timeout, the last line of the
# output names the test that was running.
assert_tests_pass() {
  TIME_LIMIT=1000 capture "${@:2}" "${java[@]}" "-XX:AOTCache=$work/junit.aot" -XX:AOTMode=on -Djccl.slowdown=5 \
    "-Djccl.aotCache=$work/rank.aot" "-Djccl.verbsFaults=$work/verbs_faults.so" \
    org.junit.platform.console.ConsoleLauncher "${junit[@]}" --include-classname "$1"
  cat out
  assert_equal "$status" 0
  grep -qE '^\[ *[1-9][0-9]* tests successful' out
  refute grep -E '^\[ *[1-9][0-9]* (tests|containers) (failed|skipped|aborted)' out
}

# A guest uses one core of this machine however many CPUs it has. With only one CPU, its ranks do not spin as they wait.
assert_tests_pass_in_a_guest() {
  assert_tests_pass "$1" env RDMA_VM_CPUS=1 RDMA_VM_MEM=2G RDMA_VM_TIMEOUT=900 "$checkout/scripts/rdma-vm"
}

# The two guests run side by side, and take about equally long.
@test "jobs of processes" {
  assert_tests_pass_in_a_guest '.*\.RdmaProcessesTest'
}

@test "jobs of threads, the contract of links, faults of the driver, and the example" {
  assert_tests_pass_in_a_guest '.*\.Rdma(?!Processes).*Test'
}

@test "the struct layouts are those of the C headers" {
  assert_tests_pass "$LAYOUT_TESTS"
}
