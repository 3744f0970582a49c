package io.jccl.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.jccl.SetupException;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The decisions that .ci/launchers cannot provoke with the real launchers, above all where they nest. */
class LaunchersTest {
    private static final String SRUN = "SLURM_JOB_ID=77 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2"
            + " SLURM_NTASKS=64 SLURM_STEP_NODELIST=gpu[08-09] SLURM_STEP_TASKS_PER_NODE=1(x2) ";
    private static final String TORCH = "RANK=5 WORLD_SIZE=6 MASTER_ADDR=[fd00::1] MASTER_PORT=29500 ";
    private static final String KUBEFLOW = "RANK=1 WORLD_SIZE=8 PET_NODE_RANK=1 PET_NNODES=2 PET_NPROC_PER_NODE=4"
            + " MASTER_ADDR=job-master-0 MASTER_PORT=23456 ";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                                                                     | 1 | 2
            OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4            | 3 | 4
            OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1            | 0 | 1
            PMI_RANK=3 PMI_SIZE=4 MPI_LOCALNRANKS=2                  | 3 | 4
            PMI_ID=3 MPI_LOCALNRANKS=2 JCCL_WORLD_SIZE=4             | 3 | 4
            RANK=5 WORLD_SIZE=6                                      | 5 | 6
            RANK=5 WORLD_SIZE=6 OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 | 5 | 6
            RANK=5 WORLD_SIZE=6 OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2 | 5 | 6
            RANK=5 WORLD_SIZE=6 PMI_RANK=0 PMI_SIZE=1 MPI_LOCALNRANKS=1       | 5 | 6
            RANK=0 WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 | 3 | 4
            PMI_RANK=5 PMI_SIZE=6                                    | 5 | 6
            RANK=0 WORLD_SIZE=1                                      | 1 | 2
            RANK=0 WORLD_SIZE=1 TORCHELASTIC_RUN_ID=a                | 0 | 1
            WORLD_SIZE=2 MASTER_ADDR=gpu08                           | 1 | 2
            JOB_COMPLETION_INDEX=9                                   | 1 | 2
            JCCL_RANK=7 JCCL_WORLD_SIZE=8 SLURM_PROCID=broken        | 7 | 8
            """)
    void withinAStepOfSlurmsTheInnermostLauncherCounts(String inner, int rank, int size) {
        assertThat(RankAndSize.read(variables(SRUN + (inner == null ? "" : inner))))
                .isEqualTo(new RankAndSize(rank, size));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SLURM_PROCID=0 SLURM_NTASKS=4                                  | srun did not start it
            SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_STEP_ID=4294967290         | srun did not start it
            SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_STEP_ID=-5                 | srun did not start it
            SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_STEP_ID=-6 SLURM_STEP_NUM_TASKS=1 | srun did not start it
            SLURM_PROCID=0 SLURM_NTASKS=1 SLURM_HET_SIZE=2                 | srun did not start it
            PET_NNODES=1:4                                                 | torchrun --no-python
            PET_NNODES=1 PET_NPROC_PER_NODE=8                              | torchrun --no-python
            SLURM_PROCID=1                                                 | SLURM_PROCID=1
            OMPI_COMM_WORLD_SIZE=2                                         | OMPI_COMM_WORLD_SIZE=2
            PMI_SIZE=2                                                     | PMI_SIZE=2
            WORLD_SIZE=2                                                   | WORLD_SIZE=2
            RANK=1                                                         | RANK=1
            PMI_ID=0                                                       | Set JCCL_WORLD_SIZE
            PMIX_RANK=0                                                    | Set JCCL_WORLD_SIZE
            JOB_COMPLETION_INDEX=0                                         | Kubernetes
            JOB_COMPLETION_INDEX=2 JCCL_WORLD_SIZE=2                       | Ranks count from 0
            OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2 JCCL_WORLD_SIZE=1 | mpirun started 2 processes
            OMPI_COMM_WORLD_RANK=first                                     | OMPI_COMM_WORLD_RANK is "first"
            JCCL_WORLD_SIZE=2                                              | JCCL_RANK is not set
            JCCL_RANK=0                                                    | JCCL_WORLD_SIZE is not set
            """)
    void aProcessThatMayBeOneOfSeveralNeverRunsAlone(String environment, String message) {
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(() -> RankAndSize.find(variables(environment)))
                .withMessageContaining(message);
    }

    @Test
    void aBatchScriptOfOneTaskIsNoJob() {
        assertThat(RankAndSize.find(variables("SLURM_JOB_ID=77 SLURM_PROCID=0 SLURM_NTASKS=1 RANK=captain")))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"-5", "-6", "4294967291"})
    void aBatchScriptOrSallocsShellIsNoLaunchOfSeveralCopies(String step) {
        assertThat(Launchers.find(variables("SLURM_JOB_ID=77 SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_STEP_ID=" + step)))
                .isEmpty();
    }

    @Test
    void aPodOfKubeflowsThatShouldHoldSeveralRanksIsRefusedWithoutALauncher() {
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(() -> RankAndSize.find(variables(KUBEFLOW)))
                .withMessageContainingAll("nprocPerNode is 4", "8 ranks", "torchrun --no-python");
        assertThat(launch(KUBEFLOW).size()).contains(2);
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(() ->
                        RankAndSize.find(variables(KUBEFLOW + "RANK=0 PET_NODE_RANK=0 PET_NNODES=1 WORLD_SIZE=4")))
                .withMessageContaining("4 ranks");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            TORCHELASTIC_RUN_ID=none LOCAL_RANK=1 PET_NODE_RANK=0 RANK=0 | 0 | 8
            LOCAL_RANK=0 PET_NODE_RANK=0 RANK=0                          | 0 | 8
            JCCL_RANK=5                                                  | 5 | 8
            PET_NPROC_PER_NODE=1 WORLD_SIZE=2                            | 1 | 2
            PET_NPROC_PER_NODE=auto WORLD_SIZE=2                         | 1 | 2
            WORLD_SIZE=2                                                 | 1 | 2
            """)
    void aPodOfKubeflowsJoinsWhereAllRanksAreStarted(String more, int rank, int size) {
        assertThat(RankAndSize.read(variables(KUBEFLOW + more))).isEqualTo(new RankAndSize(rank, size));
    }

    @Test
    void slurmsStepsMeetOnTheirFirstNodeEachUnderItsOwnNumber() {
        LaunchInfo step = launch(SRUN + "PMI_RANK=1 PMI_SIZE=2");
        assertThat(step.rendezvous())
                .isInstanceOfSatisfying(
                        LaunchInfo.FirstHost.class,
                        host -> assertThat(host.name()).isEqualTo("gpu08"));
        for (String other : new String[] {"SLURM_STEP_ID=1", "SLURM_JOB_ID=78"}) {
            assertThat(launch(SRUN + other).rendezvous()).isNotEqualTo(step.rendezvous());
            assertThat(launch(SRUN + other).job()).isNotEqualTo(step.job());
        }
        assertThat(launch(SRUN + "SLURM_PROCID=0 SLURM_NODEID=1").rendezvous()).isEqualTo(new LaunchInfo.Unknown());
    }

    @Test
    void masterPortIsUsedItselfOnlyWhereNoAgentHoldsIt() {
        InetSocketAddress master = InetSocketAddress.createUnresolved("fd00::1", 29_500);
        assertThat(launch(TORCH).rendezvous()).isEqualTo(new LaunchInfo.Address(master));
        assertThat(launch(TORCH + "TORCHELASTIC_USE_AGENT_STORE=True").rendezvous())
                .isEqualTo(new LaunchInfo.Store(master));
    }

    @Test
    void ranksOfOneHostDoNotGuessAtAJobThatHasNoName() {
        assertThat(launch("OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_LOCAL_SIZE=2")
                        .rendezvous())
                .isEqualTo(new LaunchInfo.Unknown());
        assertThat(launch("PMI_RANK=0 PMI_SIZE=2 MPI_LOCALNRANKS=2").rendezvous())
                .isEqualTo(new LaunchInfo.Unknown());
    }

    private static LaunchInfo launch(String environment) {
        return Launchers.find(variables(environment)).orElseThrow();
    }

    /** The last value of a name holds. */
    private static Variables variables(String environment) {
        Map<String, String> values = new HashMap<>();
        for (String assignment : environment.strip().split(" +", -1)) {
            values.put(assignment.split("=", 2)[0], assignment.split("=", 2)[1]);
        }
        return Variables.of(values);
    }
}
