import ai.djl.ndarray.types.DataType;
import ai.djl.nn.Block;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.norm.BatchNorm;
import ai.djl.training.EasyTrain;
import ai.djl.training.Trainer;
import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.djl.DataParallelListener;
import java.nio.file.Path;
import java.util.Arrays;

/** Rank 0 alone loads a checkpoint into a model whose first layer is frozen. */
@SuppressWarnings("DefaultPackage")
public final class Checkpoint {
    private static final int SAVED_SEED = 50;
    private static final Path FOLDER = Path.of("checkpoint");

    private Checkpoint() {}

    public static void main(String[] args) throws Exception {
        try (Communicator comm = Communicator.fromEnvironment();
                Fixture saved = new Fixture(SAVED_SEED, DataType.FLOAT32, _ -> network())) {
            saved.model.getBlock().initialize(saved.model.getNDManager(), DataType.FLOAT32, Fixture.INPUT);
            try (Fixture resumed = new Fixture(comm.rank(), DataType.FLOAT32, _ -> network())) {
                if (comm.rank() == 0) {
                    saved.model.save(FOLDER, "test");
                    resumed.model.load(FOLDER, "test");
                }
                try (Trainer trainer = resumed.model.newTrainer(
                        Fixture.config().addTrainingListeners(new DataParallelListener(comm, Fixture.INPUT)))) {
                    EasyTrain.fit(trainer, 1, resumed.data(comm, 25), null);
                }

                Fixture.check(Arrays.equals(weight(resumed, 0), weight(saved, 0)), "The frozen layer has changed");
                float[] trained = weight(resumed, 2);
                Fixture.check(!Arrays.equals(trained, weight(saved, 2)), "The last layer was not trained");
                comm.broadcast(CommBuffer.of(trained), 0);
                Fixture.check(Arrays.equals(trained, weight(resumed, 2)), "The ranks' parameters differ");
                System.out.println("Resumed");
            }
        }
    }

    private static Block network() {
        Block frozen = Fixture.linear(Fixture.WIDTH);
        frozen.freezeParameters(true);
        return new SequentialBlock()
                .add(frozen)
                .add(BatchNorm.builder().build())
                .add(Fixture.linear(Fixture.WIDTH));
    }

    private static float[] weight(Fixture fixture, int layer) {
        Block block = fixture.model.getBlock().getChildren().valueAt(layer);
        return block.getParameters().get("weight").getArray().toFloatArray();
    }
}
