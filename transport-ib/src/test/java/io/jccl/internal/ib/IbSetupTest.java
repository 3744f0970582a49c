package io.jccl.internal.ib;

import static io.jccl.internal.ib.FakeAdapter.host;
import static io.jccl.internal.ib.FakeAdapter.roce;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.internal.ib.verbs.Adapter;
import io.jccl.internal.ib.verbs.Verbs;
import io.jccl.internal.ib.verbs.VerbsException;
import io.jccl.spi.Transport;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The ways in which the transport declines. Both ranks must hear the same, and hold on to nothing. */
class IbSetupTest {
    private record Verdict(String reason, boolean worthAWarning) {}

    private final FakeAdapter first = roce("mlx5_0", "10.0.0.1");
    private final FakeAdapter second = roce("mlx5_0", "10.0.0.2");
    private Memlock secondsLimit = new Memlock(Long.MAX_VALUE, false);

    @AfterEach
    void nothingStaysOpen() {
        assertThat(List.of(first, second)).noneMatch(adapter -> adapter.open || !adapter.regions.isEmpty());
    }

    @Test
    void withoutAdaptersNobodyMissesIt() {
        assertThat(negotiate(host(), host()))
                .isEqualTo(new Verdict("rank 0 has no usable port (there is no RDMA adapter)", false));
    }

    @Test
    void norWhereItIsTurnedOff() {
        assertThat(negotiate(host(first), host(second), "NCCL_IB_DISABLE=1"))
                .isEqualTo(new Verdict("rank 0 has no usable port (JCCL_IB_DISABLE is set)", false));
    }

    @Test
    void anAdapterThatCannotBeUsedIsWorthAWarning() {
        second.active = false;
        assertThat(negotiate(host(), host(second)))
                .isEqualTo(new Verdict("rank 1 has no usable port (mlx5_0:1: the port is down)", true));
    }

    @Test
    void soAreAdaptersThatOnlyTheKernelSees() {
        Verbs driverless = new Verbs() {
            @Override
            public List<String> adapters() {
                return List.of();
            }

            @Override
            public Adapter open(String name, boolean relaxedOrdering) {
                throw new AssertionError(name);
            }
        };
        Verdict verdict = negotiate(driverless, driverless);
        assertThat(verdict.worthAWarning).isTrue();
        assertThat(verdict.reason).contains("needs their driver, and /dev/infiniband");
    }

    @Test
    void soIsOneRankWithoutVerbs() {
        assertThat(negotiate(host(first), host()))
                .isEqualTo(new Verdict("rank 1 has no usable port (there is no RDMA adapter)", true));
    }

    @Test
    void aFailedTestNamesTheRailAndTheVerb() {
        Verdict verdict = negotiate(host(first), host(second));
        assertThat(verdict.worthAWarning).isTrue();
        assertThat(verdict.reason)
                .contains("rank 0 with rank 1 failed", "mlx5_0:1 (RoCE v2, GID 3 = 10.0.0.2)", "ibv_create_qp failed")
                .doesNotContain("memlock");
    }

    @Test
    void aShortageOfMemlockOnOneRankIsToldWithTheLimitAndTheRemedy() {
        secondsLimit = new Memlock(65_536, false);
        assertThat(negotiate(host(first), host(second)).reason)
                .matches("rank 1 .* wants to lock \\d{7} bytes .* limit is 65536 bytes.* ulimit -l unlimited.*");
    }

    @Test
    void aCapabilityThatTheKernelDoesNotHonourStillLeadsToTheLimit() {
        Memlock limit = Memlock.parse(
                List.of("Max open files   1024   4096   files", "Max locked memory   65536   8388608   bytes"),
                List.of("CapPrm:\t0000000000000000", "CapEff:\t00000000a80465fb"));
        assertThat(limit).isEqualTo(new Memlock(65_536, true));
        assertThat(limit.explain(new VerbsException("it failed", FakeAdapter.ENOMEM), 70_000))
                .contains("it failed: it wants to lock 70000 bytes", "limit is 65536 bytes");
    }

    private Verdict negotiate(Verbs one, Verbs other, String... variables) {
        FakeJob job = FakeJob.with(variables);
        CompletableFuture<Verdict> theirs = CompletableFuture.supplyAsync(
                () -> verdict(job.peer(), other, secondsLimit),
                task -> Thread.ofPlatform().start(task));
        Verdict mine = verdict(job, one, new Memlock(Long.MAX_VALUE, false));
        assertThat(theirs.join()).isEqualTo(mine);
        return mine;
    }

    private static Verdict verdict(FakeJob job, Verbs verbs, Memlock memlock) {
        try (Transport transport = new IbSetup(job, verbs, () -> memlock).run(1 << 18)) {
            return new Verdict(transport.obstacle(1 - job.rank()).orElseThrow(), transport.isExpected());
        }
    }
}
