package io.jccl.internal.socket;

import io.jccl.internal.net.Nic;
import java.net.InetAddress;
import java.util.List;
import java.util.stream.Stream;

/** Made-up interfaces. Nothing is ever sent to their addresses. */
final class Nics {
    private Nics() {}

    /** Takes a list with commas of {@code name address/prefix}, each perhaps with {@code /megabits}. */
    static List<Nic> parse(String text) {
        return Stream.of(text.strip().split(",\\s*", -1))
                .map(nic -> (nic + "/0").split("[ /]", -1))
                .map(part -> new Nic(
                        part[0], InetAddress.ofLiteral(part[1]), Integer.parseInt(part[2]), Integer.parseInt(part[3])))
                .toList();
    }
}
