package io.jccl.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.ReduceOp;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.storage.BlockManagerMaster;
import org.apache.spark.storage.RDDBlockId;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Stages in which a task never joins. */
@Tag("spark")
@ExtendWith(LocalCluster.class)
class JoinTest {
    private static final long PATIENCE_SECONDS = 90;

    @Test
    void aLostBlockOfACachedResultFailsOneActionAtOnce(JavaSparkContext spark) {
        JavaRDD<Integer> sums = sums(spark.parallelize(List.of(1, 2), 2)).cache();
        assertThat(sums.collect()).containsExactly(3, 3);
        lose(spark, sums, 1);

        assertThatThrownBy(() -> sums.collectAsync().get(PATIENCE_SECONDS, TimeUnit.SECONDS))
                .cause()
                .hasMessageContainingAll("computing partition 1 of RDD " + sums.id(), "run the action again");

        awaitLoss(spark, sums, 0);
        assertThat(sums.collect()).containsExactly(3, 3);
    }

    @Test
    void aStageThatSparkRetriesRecoversFromALostBlock(JavaSparkContext spark) throws Exception {
        JavaRDD<Integer> doubled =
                sums(spark.parallelize(List.of(1, 2), 2)).map(sum -> 2 * sum).cache();
        assertThat(doubled.collect()).containsExactly(6, 6);
        lose(spark, doubled, 0);

        assertThat(doubled.repartition(1).collectAsync().get(PATIENCE_SECONDS, TimeUnit.SECONDS))
                .containsExactly(6, 6);
    }

    @Test
    void aStageRecoversFromTheLossOfOneExecutorsShuffleOutput(JavaSparkContext spark) throws Exception {
        JavaRDD<String> executors = JcclSpark.mapPartitions(
                        spark.parallelize(List.of(1, 2), 2),
                        (_, _) -> List.of(SparkEnv.get().executorId()).iterator())
                .repartition(1);
        List<String> before = executors.collect();
        ((MapOutputTrackerMaster) spark.env().mapOutputTracker()).removeOutputsOnExecutor(before.getFirst());

        assertThat(executors.collectAsync().get(PATIENCE_SECONDS, TimeUnit.SECONDS))
                .containsExactlyInAnyOrderElementsOf(before);
    }

    /** The timeout comes from the environment, so this needs a Spark of its own. */
    @Test
    void theJoinEndsAfterJcclsTimeout(@TempDir Path folder) throws Exception {
        List<String> command = new ArrayList<>();
        command.add(ProcessHandle.current().info().command().orElseThrow());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), OneTaskIsLate.class.getName()));
        command.add(folder.toString());
        Path log = folder.resolve("log");
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
        builder.environment().put("JCCL_TIMEOUT", "2s");
        Process process = builder.start();
        try {
            assertThat(process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS)).isTrue();
            assertThat(process.exitValue()).as(Files.readString(log)).isZero();
            assertThat(Notes.in(folder).read("error"))
                    .contains("CommTimeoutException: The task of partition 0", "JCCL_TIMEOUT");
        } finally {
            process.destroyForcibly();
        }
    }

    static final class OneTaskIsLate {
        private OneTaskIsLate() {}

        public static void main(String[] arguments) {
            Notes notes = Notes.in(Path.of(arguments[0]));
            try (JavaSparkContext spark =
                    new JavaSparkContext("local[2]", "late", new SparkConf().set("spark.ui.enabled", "false"))) {
                JavaRDD<Integer> stage =
                        sums(spark.parallelize(List.of(1, 2), 2).mapPartitions(partition -> {
                            if (TaskContext.getPartitionId() == 1) {
                                Notes.await("the cancellation", TaskContext.get()::isInterrupted);
                            }
                            return partition;
                        }));
                assertThatThrownBy(stage::collect).satisfies(error -> notes.write("error", error));
                Notes.await(
                        "JCCL's threads to end",
                        () -> Thread.getAllStackTraces().keySet().stream()
                                .noneMatch(thread -> thread.getName().startsWith("jccl")));
            }
        }
    }

    private static JavaRDD<Integer> sums(JavaRDD<Integer> numbers) {
        return JcclSpark.mapPartitions(numbers, (comm, partition) -> {
            int[] sum = {partition.next()};
            comm.allReduce(sum, ReduceOp.SUM);
            return List.of(sum[0]).iterator();
        });
    }

    private static void lose(JavaSparkContext spark, JavaRDD<?> rdd, int partition) {
        blocks(spark).removeBlock(new RDDBlockId(rdd.id(), partition));
        awaitLoss(spark, rdd, partition);
    }

    private static void awaitLoss(JavaSparkContext spark, JavaRDD<?> rdd, int partition) {
        Notes.await("the block to go", () -> !blocks(spark).contains(new RDDBlockId(rdd.id(), partition)));
    }

    private static BlockManagerMaster blocks(JavaSparkContext spark) {
        return spark.env().blockManager().master();
    }
}
