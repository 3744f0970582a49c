#!/usr/bin/env bats
# Builds the Python package's wheel, installs it, and tests it beside Gloo.

source "$BATS_TEST_DIRNAME/helpers.bash"

package=$checkout/integrations/torch
tests=$package/src/test/python
python=$tools/peers/torch/bin/python

setup_file() {
  build_jccl
  export CXX='c++ -Wall -Wextra -Werror'
  "$python" -m pip --quiet wheel --no-index --no-deps --no-build-isolation "$package"
  "$python" -m pip --quiet install --no-index --no-deps --root-user-action ignore --target site jccl-*.whl
  export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$PWD/site:$tests
  export OMP_NUM_THREADS=1 JCCL_SOCKET_IFNAME=lo GLOO_SOCKET_IFNAME=lo
  export JAVA_TOOL_OPTIONS=${QUICK_JVM[*]}
  # The package must find a JDK itself.
  unset JAVA_HOME
  # The wheel carries the extension, so no test needs a compiler.
  export CXX=false
}

# forked RANKS PROGRAM...
forked() {
  succeed "$python" "$tests/forked.py" "$@"
}

# torchrun RANKS PROGRAM...
torchrun() {
  succeed "$python" -m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node "$@"
}

@test "pytorchs own tests pass" {
  TIME_LIMIT=900 succeed "$python" "$tests/pytorchs_suite.py" jccl
  test "$(grep -c '^passed' out)" -ge 118
}

@test "calls and whole jobs give what one process computes" {
  forked 3 -m unittest test_calls test_training
  grep -q '^OK' err
}

@test "a group with a bound device splits and nothing warns" {
  forked 3 "$tests/bound_device.py" cpu
  assert_each_rank_prints 3 '^Rank %d has split its group'
  assert_silent_success
}

@test "a rank exits while its threads wait" {
  forked 2 "$tests/listener.py"
}

@test "what is missing is named" {
  cp -r "$BATS_FILE_TMPDIR/site/jccl" .
  rm jccl/extension/*.so
  PYTHONPATH=$PWD XDG_CACHE_HOME=$PWD/cache CXX=no-such-compiler succeed "$python" "$tests/missing.py"
}

@test "every call gives what gloo gives" {
  forked 3 "$tests/beside_gloo.py" cpu
  assert_each_rank_prints 3 '^Rank %d has compared [1-9][0-9]{2} calls'
}

@test "the jvm starts from the class archive" {
  JAVA_TOOL_OPTIONS+=" -Xlog:class+load:file=classes" succeed "$python" -c 'import jccl._bridge as b; b.bridge()'
  grep -q ' io.jccl.* source: shared objects file' classes
}

@test "faults are exceptions that name the rank" {
  jccl run --np 2 --keep-going -- "$python" "$tests/faults.py"
  grep -qx 'Rank 0 has seen every fault.' out
}

# dies_of CAUSE
dies_of() {
  rm -f store learned
  jccl run --np 2 --keep-going -- "$python" "$tests/deaths.py" "$1"
  grep -qx 'Rank 0 has learned of it after [0-3]\.. s.' out
}

@test "death by an exception waits for no call" {
  dies_of exception
  dies_of exception-under-multiprocessing
}

@test "death shows in spite of a forked child" {
  dies_of kill
}

@test "transfers tensors and signals" {
  # The first suite installs a handler before there is a JVM.
  forked 3 -m unittest test_signals test_transfers test_tensors test_endings test_optimizers
  grep -q '^OK' err
}

@test "the hook compresses gradients between hosts" {
  forked 2 -m unittest test_compression
  grep -q '^OK' err
}

@test "faulthandler can be turned on and off" {
  # Code from the optimising compiler relies most on the JVM's own handler of SIGSEGV.
  unset JAVA_TOOL_OPTIONS
  ulimit -c 0
  capture "$python" "$tests/forked.py" 2 "$tests/fault_handler.py"
  grep -qx 'Rank 0 has lived until its own fault.' out
  grep -q 'in string_at' report-0
}

@test "a restart follows a death during start up" {
  torchrun 2 --max-restarts 2 "$tests/restarts.py"
  grep -qx 'Attempt 2 has summed 2.' out
}

assert_sockets_on() {
  assert_equal "$(sed -n 's/.*has sockets on //p' out | sort | xargs)" "$1"
}

@test "one host stays on loopback and no secret is stored" {
  unset JCCL_SOCKET_IFNAME
  mkdir tmp
  TMPDIR=$PWD/tmp capture "$checkout/scripts/cluster" run --hosts 1 --ranks-per-host 2 "$python" "$tests/exposure.py"
  assert_sockets_on '127.0.0.1. 127.0.0.1.'
  refute grep -aE '[0-9a-f]{48}' store
  assert_equal "$(find tmp -name 'jccl-secret-*')" ''
}

# on_two_hosts SECRET: runs a job whose secret may contain $JCCL_RANK. The hosts share no temporary folder.
on_two_hosts() {
  unset JCCL_SOCKET_IFNAME
  rm -f store
  capture "$checkout/scripts/cluster" run --hosts 2 sh -c \
    "TMPDIR=\$(mktemp -d -p \$PWD) JCCL_SECRET=$1 $python $tests/exposure.py"
}

@test "the store alone does not admit a rank of another host" {
  on_two_hosts the-secret-of-the-job
  assert_sockets_on '10.77.0.1. 10.77.0.2.'
  refute grep -a the-secret store
  # shellcheck disable=SC2016 # Each rank's shell expands it.
  on_two_hosts 'the-secret-of-rank-$JCCL_RANK'
  test "$status" != 0
  grep -q 'CommError: The secret of rank . differs from that of rank .\. .*JCCL_SECRET' err
}

@test "ddp ends with the same bits as with Gloo" {
  sed -f "$package/src/test/to-gloo.sed" "$checkout/examples/train_ddp.py" >gloo.py
  torchrun 2 gloo.py
  grep '^Parameters' out >expected
  torchrun 2 "$checkout/examples/train_ddp.py"
  assert_equal "$(head -n 1 expected)" "$(tail -n +2 expected)"
  cmp expected <(grep '^Parameters' out)
  grep -qE '^Step 99: loss 0\.0' out
}
