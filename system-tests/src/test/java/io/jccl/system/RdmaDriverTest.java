package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Communicator;
import io.jccl.system.programs.RdmaTroubles;
import io.jccl.system.support.Eventually;
import io.jccl.system.support.Guest;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.ProcessRanks;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What JCCL asks of libibverbs, and how it takes the answers, on the devices of scripts/rdma-vm. */
@Tag("rdma")
class RdmaDriverTest {
    private static final int PAGE_BYTES = 4096;
    private static final String CQ_ERR = "0";
    private static final String QP_FATAL = "1";
    private static final String DEVICE_FATAL = "8";

    // A JVM is slow to start in the guest, so each of these outputs serves several tests.
    private static String troubled;
    private static String confined;

    @BeforeAll
    static void runPrograms(@TempDir Path folder) throws Exception {
        troubled = underFaults(
                Map.of("FOREIGN_ADAPTER", "rxe1", "EVENT_FILE", folder + "/event", "JCCL_DEBUG", "INFO"),
                CQ_ERR,
                QP_FATAL,
                DEVICE_FATAL);
        confined = underFaults(
                Map.of("NCCL_IB_ADDR_RANGE", "10.77.1.0/24", "NCCL_IB_PKEY", "3", "NCCL_IB_PCI_RELAXED_ORDERING", "0"));
    }

    @Test
    void onAnOldKernelAForkedChildLacksAllRegisteredPages() {
        List<MatchResult> lacking = find("a child lacks (\\w+)-(\\w+)", confined);
        assertThat(find("registers (\\d+) bytes at (\\w+)", confined))
                .isNotEmpty()
                .allSatisfy(region -> assertThat(lacking)
                        .as(region.group())
                        .anyMatch(mapping -> hex(mapping, 1) <= hex(region, 2)
                                && hex(region, 2) + Long.parseLong(region.group(1)) <= hex(mapping, 2)));
    }

    @Test
    void registeredMemorySharesNoPage() {
        assertThat(find("registers (\\d+) bytes at (\\w+)", confined))
                .isNotEmpty()
                .allSatisfy(region -> assertThat((Long.parseLong(region.group(1)) | hex(region, 2)) % PAGE_BYTES)
                        .as(region.group())
                        .isZero());
    }

    @Test
    void orderingIsRelaxedUnlessTurnedOff() {
        assertThat(troubled).contains(", relaxed").doesNotContain(", strict");
        assertThat(confined).contains(", strict").doesNotContain(", relaxed");
    }

    @Test
    void queuePairsJoinThePartitionThatIsSet() {
        assertThat(confined).contains("joins partition 3").doesNotContain("joins partition 0");
    }

    @Test
    void onlyPortsInTheAddressRangeAreUsed() {
        assertThat(confined).contains("ib.rxe1:1.sentBytes").doesNotContain("ib.rxe0:1.sentBytes");
    }

    @Test
    void aPortOfAnotherLinkLayerIsSkipped() {
        assertThat(troubled)
                .contains("rxe1:1: its link layer is none of", "ib.rxe0:1.sentBytes")
                .doesNotContain("ib.rxe1:1.sentBytes");
    }

    @Test
    void aFatalEventFailsTheJobWithItsCause() {
        assertThat(troubled)
                .containsPattern("event 0 gives .*from rxe0:1.*a completion queue has overrun")
                .containsPattern("event 1 gives .*from rxe0:1.*a queue pair has failed")
                .containsPattern("event 8 gives .*from rxe0:1.*the adapter has failed or was removed");
    }

    @Test
    void aPortThatGoesDownForAWhileIsWarnedOfAndCostsNoJob() throws Exception {
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        StreamHandler handler = new StreamHandler(log, new SimpleFormatter());
        Logger logger = Logger.getLogger("io.jccl");
        logger.addHandler(handler);
        try (LocalRanks job = LocalRanks.start(2, rank -> Guest.builder("rxe" + rank))) {
            try {
                Guest.run("ip", "link", "set", "net1", "down");
                Eventually.holds("the port is named", () -> log, () -> {
                    handler.flush();
                    return log.toString(StandardCharsets.UTF_8).contains("rxe1:1: the port has gone down");
                });
            } finally {
                Guest.restoreLink();
            }
            job.run(Communicator::barrier);
        } finally {
            logger.removeHandler(handler);
        }
    }

    /** The kernel gives up on an address after one second, and on the neighbour after three. */
    @Test
    void aPeerWhoseAddressIsSlowToResolveIsTriedAgain() throws Exception {
        String ignoreArp = "echo %d >/proc/sys/net/ipv4/conf/all/arp_ignore";
        Guest.run("sh", "-c", ignoreArp.formatted(8) + "; ip neighbour flush all");
        List<String> before = failedResolutions();
        CompletableFuture<LocalRanks> starting = CompletableFuture.supplyAsync(
                () -> LocalRanks.start(2, rank -> Guest.builder("rxe" + rank)), task -> new Thread(task).start());
        try {
            Eventually.holds(
                    "a probe has failed",
                    () -> starting,
                    () -> starting.isDone() || !failedResolutions().equals(before));
        } finally {
            Guest.run("sh", "-c", ignoreArp.formatted(0));
        }
        try (LocalRanks job = starting.get()) {
            job.run(Communicator::barrier);
        }
    }

    /** Returns the kernel's counts of the addresses that it has given up on, one for each CPU. */
    private static List<String> failedResolutions() {
        try {
            List<String[]> table = Files.readAllLines(Path.of("/proc/net/stat/arp_cache")).stream()
                    .map(line -> line.split(" +", -1))
                    .toList();
            int column = List.of(table.getFirst()).indexOf("res_failed");
            return table.stream().map(row -> row[column]).toList();
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    private static String underFaults(Map<String, String> variables, String... events) throws Exception {
        Map<String, String> environment = new HashMap<>(variables);
        environment.put("LD_PRELOAD", System.getProperty("jccl.verbsFaults"));
        try (ProcessRanks job = ProcessRanks.start(1, environment, Guest.javaCommand(RdmaTroubles.class, events))) {
            return job.awaitSuccess().getFirst();
        }
    }

    private static List<MatchResult> find(String pattern, String output) {
        return Pattern.compile(pattern).matcher(output).results().toList();
    }

    private static long hex(MatchResult match, int group) {
        return Long.parseLong(match.group(group), 16);
    }
}
