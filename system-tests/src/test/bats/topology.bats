#!/usr/bin/env bats
# "jccl topo" on the files of real machines, and "jccl doctor" on hosts of scripts/cluster. The doctor compares the
# speeds of ranks and links, so this suite needs CPUs that nothing else keeps busy.

source "$BATS_TEST_DIRNAME/helpers.bash"

setup_file() {
  build_jccl
  export PATH=$checkout:$checkout/scripts:$PATH
}

@test "every sample gives rings or is rightly refused" {
  need_samples nccl-xml
  local file
  for file in "$SAMPLES"/nccl-xml/* "$SAMPLES"/nvidia-smi-topo/*; do
    echo "$file"
    jccl topo "$file" --json
    if [[ $file == *NOT-A-TOPO* ]]; then
      assert_equal "$status" 1
      grep -qF "$file, line 1: this is a file of channels" err
      continue
    fi
    assert_silent_success
    if grep -q 'class=\|GPU0' "$file"; then
      # shellcheck disable=SC2016 # The variable is jq's.
      jq -e '[.gpus[].index] as $all | ($all | length) >= 4 and ([.rings[] | sort] | unique) == [$all]' out
    else
      jq -e '.gpus == [] and (.notes[0] | contains("without a class"))' out
    fi
  done
}

# The test counts the links in the file itself, so that it does not depend on how JCCL has read the table.
@test "a dgx1 gets six rings that overuse no nvlink" {
  need_samples nvidia-smi-topo
  local file=$SAMPLES/nvidia-smi-topo/dgx1-v100-tabs.txt
  # shellcheck disable=SC2016 # The inner shell expands it.
  capture sh -c 'jccl topo - --json <"$0"' "$file"
  jq -e '.rings | length == 6' out
  jq -r '.rings[] | (. + .[:1]) as $ring | keys[] | "\($ring[.]) \($ring[. + 1])"' out >hops
  # shellcheck disable=SC2016 # The fields are awk's.
  awk 'NR == FNR { for (i = 2; /^GPU/ && i <= 9; i++) if ($i ~ /^NV/) free[substr($1, 4), i - 2] = substr($i, 3); next }
    { hops++; if (--free[$1, $2] < 0) overused = 1 } END { exit overused || hops != 48 }' "$file" hops
}

@test "this machine is shown under its topology file" {
  echo '<system><cpu><pci busid="00aa:01:00.0" class="0x030200"/></cpu></system>' >topo.xml
  NCCL_TOPO_FILE=topo.xml jccl topo
  assert_silent_success
  grep -q 'from topo.xml, over this machine$' out
  grep -q 'GPU 0 .*00aa:01:00.0' out
}

@test "doctor fails a host with the fix" {
  JCCL_SHM_DIR=$PWD/nowhere jccl doctor
  assert_equal "$status" 1
  grep -q '^FAIL  shared memory .*/nowhere .* Fix: ' out
  grep -q '^OK    JVM flags' out
}

@test "doctor reports its host if the job does not meet" {
  JCCL_RANK=1 JCCL_WORLD_SIZE=2 JCCL_RENDEZVOUS=node1:29400 JCCL_SECRET=known-to-no-other-rank JCCL_TIMEOUT=1s \
    capture cluster up --hosts 1 cluster on node1 jccl doctor
  assert_equal "$status" 1
  grep -q '^OK    shared memory' out
  grep -q '^FAIL  job  *node1: .*29400' out
}

# The links are so slow that the CPUs never limit them. The slow rank runs without the JIT compiler.
@test "doctor names a slow link and a slow rank" {
  # shellcheck disable=SC2016 # The inner shells expand these.
  capture cluster up --hosts 3 --rate 50mbit sh -c 'cluster limit node2 8mbit && cluster job sh -c "$0"' \
    '[ "$JCCL_RANK" != 1 ] || export JAVA_TOOL_OPTIONS=-Xint; exec jccl doctor'
  assert_equal "$status" 1
  grep -qE '^FAIL  link +node2 is slow with every other host: it sends and receives at most [1-8] Mbit/s' out
  assert_equal "$(grep -c '^FAIL  link' out)" 1
  grep -q '^OK    link  *node1 to node3' out
  grep -q '^WARN  JVM flags  *node2: .*-Xint' out
  grep -q '^WARN  ranks  *rank 1 on node2 is slow' out
}

@test "doctor passes an even cluster" {
  capture cluster run --hosts 2 --ranks-per-host 2 --alternate --rate 50mbit jccl doctor
  assert_silent_success
  grep -q '^OK    job  *4 ranks have met on 2 hosts' out
  grep -q '^OK    link  *node1 to node2: .* over socket' out
}
