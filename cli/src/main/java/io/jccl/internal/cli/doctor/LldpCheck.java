package io.jccl.internal.cli.doctor;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Asks lldpd which switch and port each cable leads to. */
final class LldpCheck {
    private static final String LLDP = "LLDP";
    private static final int TIMEOUT_SECONDS = 5;
    private static final Pattern FACT = Pattern.compile("(?m)^lldp\\.(\\S+?)\\.((?:chassis|port)\\.\\w+)=(.*)$");

    private LldpCheck() {}

    static Finding run(Path root) {
        Path socket = root.resolve("run/lldpd.socket");
        Optional<Path> client = Stream.of("usr/sbin", "usr/local/sbin", "usr/bin")
                .map(folder -> root.resolve(folder).resolve("lldpcli"))
                .filter(Files::exists)
                .findFirst();
        if (!Files.exists(socket) || client.isEmpty()) {
            return Finding.skip(LLDP, "lldpd does not run");
        }
        try {
            return judge(showNeighbours(client.get(), socket));
        } catch (IOException | InterruptedException | ExecutionException | TimeoutException noAnswer) {
            return Finding.warn(LLDP, "lldpd does not answer", "restart it, or run as a user who may use lldpcli");
        }
    }

    /** Parses the output of {@code lldpcli -f keyvalue show neighbors}. */
    static Finding judge(String neighbours) {
        Map<String, Map<String, String>> byInterface = new TreeMap<>();
        for (Matcher fact = FACT.matcher(neighbours); fact.find(); ) {
            byInterface.computeIfAbsent(fact.group(1), _ -> new TreeMap<>()).put(fact.group(2), fact.group(3));
        }
        List<String> cables = new ArrayList<>();
        byInterface.forEach((name, facts) -> cables.add("%s to %s port %s"
                .formatted(
                        name,
                        firstOf(facts, "chassis.name", "chassis.mac"),
                        firstOf(facts, "port.ifname", "port.descr", "port.local", "port.mac"))));
        return cables.isEmpty()
                ? Finding.warn(LLDP, "lldpd hears no neighbour", "turn on LLDP on the switches")
                : Finding.ok(LLDP, String.join("; ", cables));
    }

    private static String firstOf(Map<String, String> facts, String... keys) {
        return Stream.of(keys)
                .flatMap(key -> Stream.ofNullable(facts.get(key)))
                .findFirst()
                .orElse("?");
    }

    private static String showNeighbours(Path client, Path socket)
            throws IOException, InterruptedException, ExecutionException, TimeoutException {
        Process process = new ProcessBuilder(
                        client.toString(), "-u", socket.toString(), "-f", "keyvalue", "show", "neighbors")
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            var output = new FutureTask<>(process.inputReader(StandardCharsets.UTF_8)::readAllAsString);
            Thread.startVirtualThread(output);
            String neighbours = output.get(TIMEOUT_SECONDS, TimeUnit.SECONDS);
            if (!process.waitFor(TIMEOUT_SECONDS, TimeUnit.SECONDS) || process.exitValue() != 0) {
                throw new IOException("lldpcli has failed.");
            }
            return neighbours;
        } finally {
            process.destroyForcibly();
        }
    }
}
