package io.jccl.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** This process or one that it descends from, as {@code /proc} shows it. What cannot be read there is empty. */
record ProcessAncestor(long pid) {
    /** Returns this process, its parent, and so on. */
    static List<ProcessAncestor> lineage() {
        return Stream.iterate(
                        Optional.of(ProcessHandle.current()),
                        Optional::isPresent,
                        up -> up.flatMap(ProcessHandle::parent))
                .flatMap(Optional::stream)
                .map(process -> new ProcessAncestor(process.pid()))
                .toList();
    }

    /** Returns the first 15 bytes of its program's name. Unlike the path, that is readable for root's processes. */
    String name() {
        return read("comm").strip();
    }

    List<String> commandLine() {
        return List.of(read("cmdline").split("\0"));
    }

    /** Returns whether its program was started with all of these variables, each written as {@code NAME=value}. */
    boolean beganWith(List<String> assignments) {
        return List.of(read("environ").split("\0")).containsAll(assignments);
    }

    private String read(String file) {
        try {
            return new String(Files.readAllBytes(Path.of("/proc", Long.toString(pid), file)), UTF_8);
        } catch (IOException goneOrAnotherUsers) {
            return "";
        }
    }
}
