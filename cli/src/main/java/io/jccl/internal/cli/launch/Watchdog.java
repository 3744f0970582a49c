package io.jccl.internal.cli.launch;

import java.io.BufferedWriter;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * A shell that kills the ranks and their descendants if the launcher dies without doing so, as after SIGKILL. It
 * detects that when its input closes. Any thread may call it.
 *
 * <p>The children of a dead rank are orphans, and no longer show as descendants. The shell finds them by an environment
 * variable that they inherit, and kills them too unless the job has succeeded.
 */
final class Watchdog implements AutoCloseable {
    private static final String SCRIPT = """
            trap '' HUP INT QUIT TERM
            end() {
              kill -STOP "$1"
              for child in $(cat /proc/"$1"/task/*/children || pgrep -P "$1"); do end "$child"; done
              kill -KILL "$1"
            }
            while read -r line; do pids=$line; done
            [ "$pids" != succeeded ] || exit
            for pid in $pids; do end "$pid"; done
            for pid in $(grep -lxz "$1=1" /proc/[0-9]*/environ | cut -d / -f 3); do end "$pid"; done
            """;

    /** The name is unique, so that under nested launchers a rank inherits each launcher's marker. */
    private final String markerVariable =
            "_JCCL_" + UUID.randomUUID().toString().replace("-", "");

    private final BufferedWriter input;

    Watchdog() throws IOException {
        input = new ProcessBuilder("/bin/sh", "-c", SCRIPT, "jccl-watchdog", markerVariable)
                .redirectOutput(Redirect.DISCARD)
                .redirectError(Redirect.DISCARD)
                .start()
                .outputWriter();
    }

    void addMarker(ProcessBuilder rank) {
        rank.environment().put(markerVariable, "1");
    }

    /** Replaces the list of processes to kill. Call it after each exit, since the system reuses process ids. */
    synchronized void watch(List<Process> processes) {
        String line = processes.stream().allMatch(process -> !process.isAlive() && process.exitValue() == 0)
                ? "succeeded"
                : processes.stream()
                        .filter(Process::isAlive)
                        .map(process -> Long.toString(process.pid()))
                        .collect(Collectors.joining(" "));
        try {
            input.write(line + "\n");
            input.flush();
        } catch (IOException ended) {
            // The job is over, or someone has killed the watchdog, which is no reason to end the job.
        }
    }

    @Override
    public synchronized void close() throws IOException {
        input.close();
    }
}
