#!/usr/bin/env bats
# "jccl topo" on the files of real machines, and "jccl doctor" and NCCL's settings on hosts of scripts/cluster. The
# links are so slow that the CPUs never limit them.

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

@test "doctor serves a prolog, in which slurm's variables promise a job" {
  local prolog=(env -i "PATH=$PATH" "JAVA_HOME=$jdk" "XDG_CACHE_HOME=${tools%/*}" SLURM_JOB_ID=7 SLURM_NTASKS=8)
  capture cluster up --hosts 1 cluster on node1 "${prolog[@]}" JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 \
    jccl doctor --local --json --strict --expect 10Gbit
  assert_equal "$status" 3
  jq -e '[.version, .verdict, .hosts, .links] == [1, "WARN", ["node1"], []]' out
  jq -e '.findings[] | select(.check == "speed") | .verdict == "OK" and .hosts == ["node1"]' out
  assert_refusal 2 '"100" is no rate' doctor --expect 100
}

# The slow rank runs without the JIT compiler.
@test "doctor names a host at six tenths of the rate and a slow rank" {
  # shellcheck disable=SC2016 # The inner shells expand these.
  capture cluster up --hosts 3 --rate 20mbit sh -c 'cluster limit node2 12mbit && cluster job sh -c "$0"' \
    '[ "$JCCL_RANK" != 1 ] || export JAVA_TOOL_OPTIONS=-Xint; exec jccl doctor'
  assert_equal "$status" 1
  grep -qE '^FAIL  link +node2 is slow with every other host: it sends and receives at most 1[0-3] Mbit/s' out
  assert_equal "$(grep -c '^FAIL' out)" 1
  grep -q '^OK    link  *2 of 6 paths' out
  grep -qE '^ 1  node1 +1[0-3]\* +(1[6-9]|20)$' out
  grep -q '^WARN  JVM flags  *node2: .*-Xint' out
  grep -q '^WARN  ranks  *rank 1 on node2 is slow' out
}

@test "doctor passes an even cluster at its nominal rate" {
  capture cluster run --hosts 2 --ranks-per-host 2 --alternate --rate 20mbit jccl doctor --expect 20Mbit
  assert_silent_success
  grep -q '^OK    job  *4 ranks have met on 2 hosts' out
  grep -q '^OK    link  *2 of 2 paths .* over socket' out
}

# node2 and node3 drop each other's packets, and node4's port of the switch drops its jumbo frames.
@test "doctor goes on after broken pairs, and compares mtus" {
  start_cluster --hosts 4 --rate 20mbit --mtu 9000
  cluster on node2 ip route add blackhole 10.77.0.3
  cluster on node1 ip link set eth0 mtu 1500
  cluster on switch ip link set node4-eth0 mtu 1500
  capture cluster job jccl doctor --json
  assert_equal "$status" 1
  jq -c '.findings[] | select(.verdict != "OK") | [.verdict, .check, .hosts, (.text | test("long ones do not"))]' out >found
  grep -qxF '["WARN","interface MTU",["node1"],false]' found
  assert_equal "$(grep FAIL found)" '["FAIL","link",["node2","node3"],false]
["FAIL","link",["node2","node4"],true]
["FAIL","link",["node3","node4"],true]'
  jq -e '[.links[] | select(.verdict == "OK") | .megabits_per_second] | length == 6 and min > 15 and max < 22' out
}

@test "doctor goes on without a host that cannot reach the first" {
  start_cluster --hosts 3 --rate 20mbit
  cluster on node2 ip route add blackhole 10.77.0.1
  # shellcheck disable=SC2016 # Each rank's shell expands it.
  capture cluster job sh -c '[ "$JCCL_RANK" != 0 ] || export JCCL_TIMEOUT=30s; exec jccl doctor'
  assert_equal "$status" 1
  grep -q '^FAIL  job  *2 ranks have met on 2 hosts, but rank 1 did not reach' out
  grep -q '^OK    link  *2 of 2 paths' out
}

@test "doctor measures each network, and fails none that a job would leave out" {
  start_cluster --hosts 2 --networks 4 --rate 20mbit
  cluster job ip route add default dev eth3
  cluster limit node2 10mbit eth1
  cluster on node2 ip route add blackhole 10.77.2.1
  capture cluster job jccl doctor
  assert_equal "$status" 1
  grep -q '^OK    link  *2 of 2 paths on eth0' out
  grep -q '^FAIL  link  *every path on eth1 is slow' out
  grep -q '^WARN  networks  *no data passes on eth2' out
  refute grep 'paths on eth3' out
  assert_equal "$(grep -c '^FAIL' out)" 1
}

SHORT_BENCH=(bench all_reduce -b 1K -e 1K -n 2 --jit-warmup 0 "$SHORT_LIVED")

@test "a job follows nccl's file" {
  printf '%s\n' '# site defaults' NCCL_DEBUG=INFO NCCL_ALGO=Ring,NVLSTree NCCL_SHM_DISABLE=1 >site.conf
  NCCL_CONF_FILE=$PWD/site.conf jccl "${SHORT_BENCH[@]}" -t 2
  assert_equal "$status" 0
  grep -q 'socket to rank 1.* JCCL_ALGO=ring ' err
  grep -qF "only a part of NCCL_ALGO in $PWD/site.conf. It has no NVLSTree." err
}

@test "errors name nccl's and pytorch's variables" {
  start_cluster --hosts 2
  NCCL_SOCKET_FAMILY=AF_INET6 capture cluster job jccl "${SHORT_BENCH[@]}"
  grep -q 'NCCL_SOCKET_FAMILY asks for IPv6' err
  refute grep JCCL_SOCKET_FAMILY err
  RANK=0 WORLD_SIZE=2 MASTER_ADDR=localhost MASTER_PORT=23456 JCCL_TIMEOUT=8s JCCL_SECRET=known-to-no-other-rank \
    capture cluster on node1 jccl "${SHORT_BENCH[@]}"
  grep -q "listens on loopback only. .* its host's name in MASTER_ADDR" err
}
