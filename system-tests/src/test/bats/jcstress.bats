#!/usr/bin/env bats
# Races the two ends of a shared-memory link under jcstress. It needs two CPUs that nothing else keeps busy.
# STRESS_MILLIS sets the time for each race. An x86 keeps stores in order and loads in order, so only an Arm can show
# every missing release or acquire.

source "$BATS_TEST_DIRNAME/helpers.bash"

module=$checkout/transport-shm
races=$module/src/stress/java/io/jccl/internal/shm
millis=${STRESS_MILLIS:-1000}

setup_file() {
  build_jccl
  export BATS_NO_PARALLELIZE_WITHIN_FILE=true class_path="$PWD/classes:$PWD/jars/*:$library"
  mvn --batch-mode --quiet --file "$module/src/stress/pom.xml" -DoutputDirectory="$PWD/jars" \
    org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies
  javac -proc:full -cp "$class_path" -d classes "$races"/*.java
}

# stress CLASS_PATH TESTS: without these options jcstress tries dozens of compiler settings, for minutes.
stress() {
  TIME_LIMIT=$((120 + millis / 100)) capture "$jdk/bin/java" -cp "$1" org.openjdk.jcstress.Main -t "$2" -v -c 2 -f 1 \
    -fsm 1 -iters 1 -time "$millis" -sc false -af NONE -hs 128 -pth false -jvmArgs -XX:+UseSerialGC
}

@test "the link keeps its order in every race" {
  local count
  count=$(grep -c @JCStressTest "$races/ShmLinkStress.java")
  stress "$class_path" ShmLinkStress
  assert_equal "$status" 0
  grep -q "$count planned; $count passed, 0 failed, 0 soft errs, 0 hard errs" out
}

# The two ends do not always meet in the short time of one race, so the broken link gets several tries.
@test "a link that publishes a slot when it is claimed is caught" {
  local link=$module/src/main/java/io/jccl/internal/shm/ShmLink.java
  sed '/^ *claimedArea = needsArea;/a LONG.setRelease(memory, header(outbound, published) + STAMP, published + 1 << 32);' \
    "$link" >ShmLink.java
  refute cmp --quiet "$link" ShmLink.java
  javac -proc:none -cp "$library" -d broken ShmLink.java
  for _ in {1..5}; do
    stress "broken:$class_path" PublishedSlotIsWhole
    ((status == 0)) || break
  done
  test "$status" != 0
  grep -qE ' [1-9][0-9,]* .* Forbidden ' out
}
