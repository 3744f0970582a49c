#!/usr/bin/env bats
# ./jccl as a user runs it, with what "mvn verify" cannot assume: Maven, an older default Java, and Fashion-MNIST.

source "$BATS_TEST_DIRNAME/helpers.bash"

setup_file() {
  build_jccl
}

status_shows() {
  jccl status --interval 0
  grep -q "$1" out
}

copy_checkout() {
  mkdir "$1"
  tar -C "$checkout" --exclude=.git --exclude=target -cf - . | tar -C "$1" -xf -
}

# The cache starts with the checkout's build, so that the test need not pay for that.
use_own_cache() {
  mkdir -p cache/jccl/builds
  cp -r "${library%%/library/*}" cache/jccl/builds
  export XDG_CACHE_HOME=$PWD/cache
}

@test "a change is built once for two commands and spares a running job" {
  local script="$PWD/a copy/jccl" job other
  copy_checkout "a copy"
  use_own_cache
  # A file in the place of their folder saves the time to make the class archives.
  touch cache/jccl/start
  unset JAVA_TOOL_OPTIONS
  cat >Late.java <<'JAVA'
void main() throws Exception {
    Files.writeString(Path.of("started"), "");
    for (int i = 0; i < 6000 && !Files.exists(Path.of("rebuilt")); i++) {
        Thread.sleep(100);
    }
    try (var comm = io.jccl.Communicator.fromEnvironment()) {
        comm.barrier();
    }
}
JAVA
  "$script" run --np 2 "$SHORT_LIVED" Late.java >job.out 2>job.err 3>&- &
  job=$!
  eventually test -e started
  refute grep Building job.err

  sed -i 's/Runs and measures/Changed: runs and measures/' "a copy/cli/src/main/java/io/jccl/internal/cli/Main.java"
  "$script" --help >other.out 2>other.err 3>&- &
  other=$!
  TIME_LIMIT=600 jccl --help
  touch rebuilt
  wait $other
  grep -q '^Changed: ' out
  grep -q '^Changed: ' other.out
  assert_equal "$(cat err other.err | grep -o Building)" Building
  wait $job
}

@test "ranks start from the class archive, and all works with a broken or a deleted one" {
  local hello=$checkout/examples/HelloAllReduce.java file
  use_own_cache
  JCCL_TRANSPORT=none jccl run --np 1 -- true
  assert_silent_success
  jccl run --np 1 -- "$jdk/bin/java" "${QUICK_JVM[@]}" -Xlog:class+load -cp "$("$checkout/jccl" classpath)" \
    io.jccl.internal.comm.TrainingRun
  grep -q 'io.jccl.Communicator source: shared objects file' out
  jccl run --np 1 "$SHORT_LIVED" "--jvm-option=-XX:ArchiveClassesAtExit=$PWD/own.jsa" --jvm-option=-Xlog:disable "$hello"
  grep -qx 'Rank 0 of 1 has the sum 1' out

  for file in cache/jccl/start/*/{command.aot,ranks.jsa}; do
    test -s "$file"
    truncate --size 100000 "$file"
  done
  jccl run --np 2 "$SHORT_LIVED" "$hello"
  assert_silent_success
  assert_equal "$(sort out | xargs)" 'Rank 0 of 2 has the sum 3 Rank 1 of 2 has the sum 3'
  rm cache/jccl/start/*/{command.aot,ranks.jsa}
  jccl run --np 1 "$SHORT_LIVED" "$hello"
  assert_silent_success
}

@test "a job runs although the archives cannot be made" {
  use_own_cache
  mkdir path
  printf '#!/bin/sh\nexit 1\n' >path/env
  chmod +x path/env
  PATH=$PWD/path:$PATH capture bash "$checkout/jccl" run --np 1 -- echo ran
  assert_silent_success
  assert_equal "$(cat out)" ran
  assert_equal "$(find cache/jccl/start -name tried -printf '%f' -o -name '*.jsa' -print)" tried
}

@test "a first use makes the cache and shows why its build fails" {
  mkdir path
  printf '#!/bin/sh\necho No space left; exit 1\n' >path/mvn
  chmod +x path/mvn
  PATH=$PWD/path:$PATH XDG_CACHE_HOME=$PWD/cache assert_refusal 1 'The build failed' --version
  grep -q 'No space left' err
  assert_equal "$(ls cache/jccl/builds)" ''
}

@test "the first benchmark of the README where the default java is 17" {
  local old_jdk
  old_jdk=$(dirname "$(grep -l '^JAVA_VERSION="17' /usr/lib/jvm/*/release | head -n 1)")
  test -x "$old_jdk/bin/java"
  unset JAVA_TOOL_OPTIONS
  export JAVA_HOME=$old_jdk PATH=$old_jdk/bin:$PATH
  jccl bench all_reduce --np 2 -b 8 -e 64M -f 2
  assert_silent_success
  assert_right_sizes "$(for power in {3..26}; do echo $((1 << power)); done | xargs)"
  grep -qx '# World size 2 on 1 host, transports: shm' out
}

@test "processes of threads over sockets write json without the secret" {
  echo NCCL_NET=Socket >nccl.conf
  NCCL_CONF_FILE=nccl.conf NCCL_PLUGIN_TOKEN=hidden jccl bench reduce_scatter --np 2 -t 2 --transport socket \
    -b 1K -e 4K -f 2 --jit-warmup 0 "$SHORT_LIVED" -J result.json
  assert_silent_success
  assert_right_sizes 1024 2048 4096
  grep -qx '# World size 4 on 1 host, transports: socket' out
  grep -qF JCCL_WORLD_SIZE=2 result.json
  grep -qF NCCL_NET=Socket result.json
  refute grep -E 'SECRET|hidden|PATH=' result.json
}

@test "long messages within a host are not paced" {
  cat >Long.java <<'JAVA'
void main() throws Exception {
    try (var comm = io.jccl.Communicator.fromEnvironment()) {
        comm.allReduce(new int[1 << 20], io.jccl.ReduceOp.SUM);
        new ProcessBuilder("ss", "--tcp", "--info", "--processes").inheritIO().start().waitFor();
        IO.println("pid=" + ProcessHandle.current().pid() + ",");
        comm.barrier();
    }
}
JAVA
  JCCL_TRANSPORT=socket jccl run --np 2 "$SHORT_LIVED" Long.java
  assert_silent_success
  grep -qw reno <(grep -A 1 -F "$(grep -m 1 '^pid=' out)" out)
}

@test "a script for nccl-tests splits the job and passes every flag at its default" {
  NCCL_TESTS_SPLIT='MOD 2' jccl bench all_gather --np 2 -t 2 -b 1K -e 4K -f 2 -g 1 -n 2 -w 1 -c 1 -G 0 -p 0 -i 1M -m 1 \
    -N 1 -o sum -d float -r 0 -z 0 -y 0 -T 0 -C 0 -a 1 -R 0 -x -1 -D 0 -V 16 -M 0 -u 0 -I 0 -K 0 -S 1 -J run.json \
    --jit-warmup 0 "$SHORT_LIVED"
  assert_silent_success
  grep -q 'Rank  2 Group  1' out
  grep -qE '^ +4096 +512 .* 0 +[0-9-]{10} [0-9:]{8}$' out
  grep -qx '# Out of bounds values : 0 OK' out
  mv out run.log
  jccl report run.log run.json --csv both.csv
  assert_equal "$(grep -c ',all_gather,2,1,' both.csv)" 6
}

@test "benchmark joins the job in its environment" {
  jccl run --np 2 -- "$checkout/jccl" bench all_gather -b 1K -e 1K -R 1 --jit-warmup 0 "$SHORT_LIVED"
  assert_silent_success
  assert_right_sizes 1024
  grep -q '^# World size 2 ' out
}

@test "lone benchmark through a symbolic link explains its zero" {
  local script=$PWD/link
  ln -s "$checkout/jccl" link
  jccl bench all_reduce -b 1K -e 1K --jit-warmup 0 "$SHORT_LIVED"
  assert_silent_success
  grep -q '^# A lone rank' out
}

@test "fusion and overlap print their ratios" {
  jccl bench fusion --np 2 --rounds 1 -n 1 --jit-warmup 0 "$SHORT_LIVED"
  assert_silent_success
  grep -qE '^group / separate +[0-9]' out
  jccl bench overlap --np 2 --size 256K --rounds 1 -n 1 --jit-warmup 0 "$SHORT_LIVED"
  assert_silent_success
  grep -qE ': hidden +-?[0-9]' out
  refute grep -E ': hidden +[^-0-9 ]' out
}

@test "latency and bandwidth between two ranks" {
  local benchmark
  for benchmark in latency bw bibw; do
    jccl bench "$benchmark" --np 2 -e 64K -f 16 -n 5 --jit-warmup 0 "$SHORT_LIVED"
    assert_silent_success
    assert_equal "$(awk '!/^#/ && NF == 9 && $9 == 0 { print $1 }' out | xargs)" '1 16 256 4096 65536'
  done
  assert_refusal 6 'needs 2 ranks' bench bw --np 3
  assert_refusal 255 'never grow' bench latency --np 2 -f 1
}

@test "hello example" {
  jccl run --np 3 "$SHORT_LIVED" "$checkout/examples/HelloAllReduce.java"
  assert_silent_success
  assert_each_rank_prints 3 '^Rank %d of 3 has the sum 6$'
}

accuracy() {
  sed -n 's/^Test accuracy: \(.*\)\.\(.*\)%$/\1\2/p' out
}

@test "classifier on 4 ranks and within half a point of that when compressed" {
  jccl run --np 4 "$checkout/examples/TrainClassifier.java"
  assert_silent_success
  grep -qE '^Test accuracy: (8[4-9]|9[0-9])\.' out
  grep -q '^Parameters are bit-identical on all 4 ranks' out

  local exact format
  exact=$(accuracy)
  javac -cp "$library" -d classes "$checkout/examples/TrainClassifier.java"
  for format in bf16 int8; do
    succeed "$checkout/scripts/cluster" run --hosts 2 "$jdk/bin/java" -XX:+UseSerialGC -cp "classes:$library" \
      TrainClassifier --compress $format
    grep '^Parameters are bit-identical on all 2 ranks' out >$format
    test "$(accuracy)" -ge $((exact - 50))
  done
  # Both runs would end with the same hash if neither had compressed.
  refute cmp --quiet bf16 int8
}

@test "boosted trees are the same after three kills" {
  # The two sets swap roles, since the smaller one is quicker to train on.
  local file
  for file in {images-idx3,labels-idx1}-ubyte.gz; do
    ln -s "/usr/share/datasets/fashion-mnist/t10k-$file" "train-$file"
    ln -s "/usr/share/datasets/fashion-mnist/train-$file" "t10k-$file"
  done
  javac -cp "$library" -sourcepath "$checkout/examples" -d classes "$BATS_TEST_DIRNAME/command-line/KilledTrees.java"
  local java=("$jdk/bin/java" "${QUICK_JVM[@]}" "${RANK_JVM[@]}" -cp "$library:classes") undisturbed
  jccl run --np 3 --max-restarts 3 -- "${java[@]}" BoostedTrees .
  assert_silent_success
  undisturbed=$(grep -E '^Test accuracy 8[2-9]\..* on 3 ranks$' out)

  jccl run --np 3 --max-restarts 3 -- "${java[@]}" KilledTrees .
  assert_equal "$status" 0
  assert_equal "$(grep '^Test' out)" "$undisturbed"
  assert_equal "$(sed -n 's/^jccl: Rank \(.\) .*(signal 9), and is replaced.*/\1/p' err | xargs)" '2 0 1'
  assert_equal "$(wc -l <err)" 3
}

@test "status shows who waits for whom" {
  cat >Stuck.java <<'JAVA'
void main() throws Exception {
    try (var comm = io.jccl.Communicator.fromEnvironment()) {
        Files.writeString(Path.of("joined"), "");
        for (int i = 0; i < 3000 && comm.rank() == 1 && !Files.exists(Path.of("seen")); i++) {
            Thread.sleep(100);
        }
        comm.allReduce(new int[7], io.jccl.ReduceOp.MAX);
    }
}
JAVA
  "$checkout/jccl" run --np 2 "$SHORT_LIVED" Stuck.java 3>&- &
  eventually test -e joined
  eventually status_shows 'allReduce(7 x INT32, MAX).*rank 1'
  touch seen
  wait $!
}

@test "classpath serves a java command" {
  jccl run --np 2 -- "$jdk/bin/java" "${QUICK_JVM[@]}" --add-modules jdk.incubator.vector \
    --enable-native-access=ALL-UNNAMED -cp "$library" "$checkout/examples/HelloAllReduce.java"
  assert_equal "$status" 0
  assert_each_rank_prints 2 '^Rank %d of 2 has the sum 3$'
}

@test "arguments arrive verbatim in an ascii locale" {
  LC_ALL=C jccl run --np 1 -- printf '[%s]' 'größe' '' 'a b' '*'
  assert_equal "$(cat out)" '[größe][][a b][*]'
}

@test "bad input gets a message and a status" {
  assert_refusal 6 "Unknown option: '--fast'" bench all_reduce --fast
  assert_refusal 255 'is above the last' bench all_reduce -b 2M -e 1M
  assert_refusal 6 'Choose from bf16, int8' bench all_reduce --compress fp8
  assert_refusal 6 'and not for alltoall' bench alltoall --compress int8
  assert_refusal 6 'needs the type float' bench all_reduce --compress int8 -d half
  assert_refusal 6 'the ranks are 0 to 1' bench broadcast -t 2 -r 2 "$SHORT_LIVED"
  assert_refusal 6 'Lower -e or -m' bench all_reduce -b 8T -e 8T "$SHORT_LIVED"
  assert_refusal 3 pigeon bench all_reduce --np 2 --transport pigeon "$SHORT_LIVED"
  JCCL_TOPO_FILE=absent.xml assert_refusal 3 'absent.xml does not exist' bench all_reduce "$SHORT_LIVED"
  assert_refusal 3 spiral bench all_reduce --np 2 --algo spiral "$SHORT_LIVED"
  CUDA_VISIBLE_DEVICES='' assert_refusal 2 'no usable GPU' bench all_reduce --np 2 --device cuda "$SHORT_LIVED"
  OMPI_COMM_WORLD_SIZE=2 assert_refusal 3 'one of several processes' bench all_reduce
  assert_refusal 1 'apt install dataset-fashion-mnist' run --np 2 "$checkout/examples/TrainClassifier.java" nowhere
  assert_refusal 2 '--min-np is 3, but the job has only 2 ranks' run --np 2 --min-np 3 -- true
  assert_refusal 2 'Leave out --keep-going' run --np 2 --max-restarts 1 --keep-going -- true
}

@test "low bandwidth fails the benchmark" {
  NCCL_TESTS_MIN_BW=1000000 jccl bench all_reduce --np 2 -b 8 -e 8 --jit-warmup 0 "$SHORT_LIVED"
  assert_equal "$status" 7
  grep -q '^# Avg bus bandwidth .* FAILED$' out
}
