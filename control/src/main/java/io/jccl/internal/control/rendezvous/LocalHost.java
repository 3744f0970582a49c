package io.jccl.internal.control.rendezvous;

import io.jccl.internal.net.Nic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;

/** What this machine is called, found without DNS. */
public final class LocalHost {
    private static final String BOOT_ID = "/proc/sys/kernel/random/boot_id";

    private LocalHost() {}

    /** Returns the name for messages. */
    public static String name() {
        return read("/proc/sys/kernel/hostname")
                .orElseGet(() -> Objects.requireNonNullElse(System.getenv("HOSTNAME"), "localhost"));
    }

    /** Returns a string that is the same in all processes under one running kernel, in whatever container. */
    public static String identity() {
        return read(BOOT_ID).orElseGet(LocalHost::name);
    }

    /** Returns a string that two processes share only if they share a loopback interface. */
    static String networkIdentity() {
        try {
            return Files.readString(Path.of(BOOT_ID)).strip() + Files.readSymbolicLink(Path.of("/proc/self/ns/net"));
        } catch (IOException notLinux) {
            return name() + Nic.ofThisHost().stream().map(Nic::address).toList();
        }
    }

    private static Optional<String> read(String file) {
        try {
            return Optional.of(Files.readString(Path.of(file)).strip());
        } catch (IOException notLinux) {
            return Optional.empty();
        }
    }
}
