package io.jccl.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.jccl.CommException;
import io.jccl.ReduceOp;
import io.jccl.spark.example.Image;
import io.jccl.spark.example.LogisticRegression;
import io.jccl.spark.example.Model;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Future;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@Tag("spark")
@ExtendWith(LocalCluster.class)
class TrainingTest {
    private static final Offset<Double> ROUNDING = within(1e-9);

    private static List<Image> images;
    private static Model ofOneProcess;

    @BeforeAll
    static void trainInOneProcess() throws IOException {
        images = Image.load(Image.DEBIANS_FOLDER, "train", 4001);
        ofOneProcess = Model.train(images.iterator(), _ -> {});
    }

    @Test
    void theExampleEndsWithTheWeightsOfOneProcess(JavaSparkContext spark) throws IOException {
        Model model = LogisticRegression.train(spark.parallelize(images, 2));

        assertThat(model.weights()).containsExactly(ofOneProcess.weights(), ROUNDING);
        assertThat(model.accuracy(Image.load(Image.DEBIANS_FOLDER, "t10k", 1000)))
                .isGreaterThan(0.75);
    }

    @Test
    void trainingRecoversFromAKilledExecutor(JavaSparkContext spark, @TempDir Path folder) throws Exception {
        Notes notes = Notes.in(folder);
        JavaRDD<Model> models = JcclSpark.mapPartitions(spark.parallelize(images, 2), (comm, share) -> {
            boolean isVictim = comm.rank() == 0 && TaskContext.get().stageAttemptNumber() == 0;
            int[] step = {0};
            Model model = Model.train(share, gradient -> {
                if (isVictim && ++step[0] == 100) {
                    notes.write("victim", ProcessHandle.current().pid());
                    notes.read("never written");
                }
                try {
                    comm.allReduce(gradient, ReduceOp.SUM);
                } catch (CommException e) {
                    notes.write("survivor", e);
                    throw e;
                }
            });
            return List.of(model).iterator();
        });
        Future<List<Model>> job = models.repartition(1).collectAsync();

        long victim = Long.parseLong(notes.read("victim"));
        ProcessHandle executor = ProcessHandle.current()
                .descendants()
                .filter(process -> process.pid() == victim)
                .findAny()
                .orElseThrow();
        // Without its scheduler's lock Spark cannot cancel the other task, so JCCL alone must free that.
        synchronized (spark.sc().taskScheduler()) {
            assertThat(executor.destroyForcibly()).isTrue();
            assertThat(notes.read("survivor")).contains("RankFailedException", "pid " + victim);
        }

        assertThat(job.get())
                .hasSize(2)
                .allSatisfy(model -> assertThat(model.weights()).containsExactly(ofOneProcess.weights(), ROUNDING));
    }
}
