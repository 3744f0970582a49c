#!/usr/bin/env bash
# Makes the files from which the jccl command's JVM and the ranks' JVMs start quickly. jvm.bash reads this.
#
# The command gets an AOT cache. A rank gets a class data archive, because JDK 25 cannot link classes ahead of time
# beside the vector module, and its AOT cache is then the slower of the two. Neither holds machine code, so hosts with
# different processors can share them. They appear only when they are whole, and may be deleted at any time.

readonly FOLDERS_TO_KEEP=4 SECONDS_TO_TRAIN=120

# train_command FILE CLASS_PATH LIBRARY: compiles and launches a program, as "jccl run" does.
train_command() {
  echo 'class Empty { public static void main(String[] arguments) {} }' >Empty.java
  # The adapters are code for this processor, and JDK 25 would run them on any other.
  train -XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching -XX:-AOTRecordTraining -XX:AOTCacheOutput=unfinished.aot \
    -XX:TieredStopAtLevel=1 -Djccl.libraryClassPath="$3" -cp "$2" io.jccl.internal.cli.Main run --np 1 Empty.java &&
    mv unfinished.aot "$1"
}

# train_ranks FILE LIBRARY
train_ranks() {
  train --add-modules=jdk.incubator.vector --enable-native-access=ALL-UNNAMED -XX:TieredStopAtLevel=1 \
    -XX:ArchiveClassesAtExit=unfinished.jsa -cp "$2" io.jccl.internal.comm.TrainingRun && mv unfinished.jsa "$1"
}

# The user's settings and launcher's variables must not reach a training run.
train() {
  # shellcheck disable=SC2154 # find_jdk has set it.
  env -i LC_ALL=C.UTF-8 PATH="$PATH" timeout $SECONDS_TO_TRAIN "$jdk/bin/java" -XX:+UseSerialGC -XX:-UsePerfData "$@"
}

# prepare_start FOLDER CLASS_PATH LIBRARY: tries once, unless another process is doing so. JCCL works without the files.
prepare_start() (
  set +e
  [[ ! -e $1/tried ]] && mkdir -p "$1" && cd "$1" && exec 9>lock && flock --nonblock 9 && [[ ! -e tried ]] || exit 0
  train_command command.aot "$2" "$3" >command.log 2>&1 &
  train_ranks ranks.jsa "$3" >ranks.log 2>&1
  wait
  rm -f unfinished.* Empty.java
  touch tried
  # shellcheck disable=SC2012 # The names are hashes.
  cd .. && ls -t | tail -n +$((FOLDERS_TO_KEEP + 1)) | xargs -r rm -rf --
) </dev/null 2>/dev/null
