package io.jccl.internal.setup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.jccl.CommTimeoutException;
import io.jccl.SetupException;
import io.jccl.internal.config.RankAndSize;
import io.jccl.internal.config.Variable;
import io.jccl.internal.config.Variables;
import io.jccl.internal.net.PortRange;
import io.jccl.internal.net.PortReservation;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.channels.ServerSocketChannel;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class RendezvousPointTest {
    private final String job = UUID.randomUUID().toString();

    @Test
    void aNoticeCountsOnlyWhileSomethingListensAtItsPort() throws IOException {
        try (RendezvousPoint first = arrange(mpirun(job, 0))) {
            assertThatExceptionOfType(CommTimeoutException.class)
                    .isThrownBy(() -> arrange(mpirun(job, 1)))
                    .withMessageContaining("did not answer");
            try (ServerSocketChannel _ = listenFor(first);
                    RendezvousPoint second = arrange(mpirun(job, 1))) {
                assertThat(second.rendezvous()).isEqualTo(first.rendezvous());
                assertThat(proof(second)).isEqualTo(proof(first));
            }
        }
        assertThat(new JobIdFile(job).read()).isEmpty();
    }

    @Test
    void aNewAttemptReplacesTheNoticeOfOneThatWasKilled() throws IOException {
        try (RendezvousPoint killed = arrange(mpirun(job, 0));
                RendezvousPoint first = arrange(mpirun(job, 0));
                ServerSocketChannel _ = listenFor(first);
                RendezvousPoint second = arrange(mpirun(job, 1))) {
            assertThat(proof(second)).isEqualTo(proof(first)).isNotEqualTo(proof(killed));
        }
    }

    @Test
    void jobsThatWereGivenOneAddressAndOneSecretStillProveDifferentOnes() {
        assertThat(proof(arrange(atOneAddress(mpirun(job, 0)))))
                .isEqualTo(proof(arrange(atOneAddress(mpirun(job, 1)))))
                .isNotEqualTo(proof(arrange(atOneAddress(mpirun("another", 1)))));
    }

    @Test
    void aRankThatWaitsInVainNamesItsOwnBadSetting() {
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(
                        () -> arrange(Variables.of(Map.of("PMI_RANK", "1", "PMI_SIZE", "2", "JCCL_TIMEOUT", "soon"))))
                .withMessageContaining("JCCL_TIMEOUT");
    }

    @Test
    void slurmsPortLiesInThePortRange() {
        Variables srun = Variables.of(Map.of(
                "SLURM_JOB_ID", "123456789",
                "SLURM_STEP_ID", "3",
                "SLURM_PROCID", "1",
                "SLURM_NTASKS", "2",
                "SLURM_STEP_NODELIST", "n[1-2]",
                "JCCL_SECRET", "shared by all ranks"));
        assertThat(arrange(srun).rendezvous().getPort()).isBetween(20_000, 28_999);
        assertThat(arrange(srun.with(Variable.PORT_RANGE, "40000-40009"))
                        .rendezvous()
                        .getPort())
                .isBetween(40_000, 40_009);
    }

    @Test
    void aMissingStoreOfTorchrunsIsNamed() throws IOException {
        try (PortReservation silent = new PortReservation(PortRange.ANY)) {
            Variables torchrun = Variables.of(Map.of(
                    "RANK", "1",
                    "WORLD_SIZE", "2",
                    "MASTER_ADDR", "127.0.0.1",
                    "MASTER_PORT", Integer.toString(silent.port()),
                    "TORCHELASTIC_USE_AGENT_STORE", "True",
                    "JCCL_SECRET", "shared by all ranks"));
            assertThatExceptionOfType(SetupException.class)
                    .isThrownBy(() -> arrange(torchrun))
                    .withMessageContainingAll("torchrun's store at 127.0.0.1", "JCCL_RENDEZVOUS");
        }
    }

    private static Variables mpirun(String namespace, int rank) {
        return Variables.of(Map.of(
                "OMPI_COMM_WORLD_RANK", Integer.toString(rank),
                "OMPI_COMM_WORLD_SIZE", "2",
                "OMPI_COMM_WORLD_LOCAL_SIZE", "2",
                "PMIX_NAMESPACE", namespace,
                "JCCL_TIMEOUT", "100ms"));
    }

    private static Variables atOneAddress(Variables variables) {
        return variables.with(Variable.RENDEZVOUS, "127.0.0.1:29400").with(Variable.SECRET, "shared by all ranks");
    }

    private static RendezvousPoint arrange(Variables variables) {
        return RendezvousPoint.arrange(variables, RankAndSize.read(variables), Settings.readLeniently(variables));
    }

    private static ServerSocketChannel listenFor(RendezvousPoint point) {
        return PortRange.only(point.rendezvous().getPort()).listen(InetAddress.getLoopbackAddress());
    }

    private static String proof(RendezvousPoint point) {
        return point.secret().token("test");
    }
}
