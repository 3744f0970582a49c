#!/usr/bin/env bats
# The Spark adapter, on a cluster of two executor JVMs.

source "$BATS_TEST_DIRNAME/helpers.bash"

module=$checkout/integrations/spark

setup_file() {
  build_jccl
  # The first two tests each lay out Spark in the same folder, and the third reads it.
  export BATS_NO_PARALLELIZE_WITHIN_FILE=true
}

@test "the Java tests pass on the cluster" {
  rm -rf "$module"/target/{surefire-reports,spark-home,job-jars}
  TIME_LIMIT=900 capture mvn --batch-mode --quiet --file "$checkout/pom.xml" --projects integrations/spark --also-make \
    -Plocal-cluster -DskipTests verify
  tail -n 30 "$module"/target/spark-home/work/*/*/stderr >executors.err 2>&1 || :
  assert_equal "$status" 0
  grep -qE '^Tests run: [1-9][0-9]*, Failures: 0, Errors: 0, Skipped: 0' "$module"/target/surefire-reports/*.txt
}

@test "the example learns" {
  link_small_dataset
  JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 succeed "$checkout/scripts/spark-example" LogisticRegression "$PWD"
  grep -qE '^Test accuracy: (7[5-9]|[89][0-9])\.' out
}

@test "the snippets compile" {
  "$BATS_TEST_DIRNAME/snippets/compile" Spark "$module/target/classes:$module/target/spark-home/jars/*" \
    "$checkout/docs/guides/spark.md" "$module"/src/main/java/io/jccl/spark/*.java
}
