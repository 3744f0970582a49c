import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.nn.Block;
import ai.djl.nn.SequentialBlock;
import ai.djl.pytorch.engine.PtNDManager;
import ai.djl.pytorch.engine.PtSymbolBlock;
import ai.djl.pytorch.jni.IValue;
import ai.djl.pytorch.jni.IValueUtils;
import ai.djl.training.EasyTrain;
import ai.djl.training.Trainer;
import ai.djl.training.dataset.Batch;
import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.ReduceOp;
import io.jccl.djl.DataParallelListener;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Trains the models from save_models.py. All ranks must then predict the same bits, which takes equal buffers. */
@SuppressWarnings("DefaultPackage")
public final class TorchScript {
    private static final float MOMENTUM = 0.1f;

    private final Communicator comm;

    private TorchScript(Communicator comm) {
        this.comm = comm;
    }

    public static void main(String[] args) throws Exception {
        try (Communicator comm = Communicator.fromEnvironment()) {
            TorchScript tests = new TorchScript(comm);
            tests.train("scripted", script -> script);
            tests.train("traced", script -> script);
            tests.train("plain", script -> script);
            tests.train("scripted", script -> new SequentialBlock().add(script).add(Fixture.linear(Fixture.WIDTH)));
        }
    }

    private void train(String name, UnaryOperator<Block> network) throws Exception {
        try (Model script = Model.newInstance(name)) {
            script.load(Path.of(name + "-" + comm.rank() + ".pt"), null, Map.of("trainParam", "true"));
            try (Fixture fixture = new Fixture(comm.rank(), DataType.FLOAT32, _ -> network.apply(script.getBlock()))) {
                // The second trainer finds the module as the first has left it.
                for (int trainers = 0; trainers < 2; trainers++) {
                    trainAnEpoch(name, fixture, (PtSymbolBlock) script.getBlock());
                }
            }
        }
        System.out.println("Equal: " + name);
    }

    private void trainAnEpoch(String name, Fixture fixture, PtSymbolBlock script) throws Exception {
        try (Trainer trainer = fixture.model.newTrainer(
                Fixture.config().addTrainingListeners(new DataParallelListener(comm, Fixture.INPUT)))) {
            // DJL loads a module for inference, and tells it to train only once it has evaluated.
            predict(trainer);
            NDArray weight = script.getParameters().valueAt(0).getArray();
            float[] initial = weight.toFloatArray();
            for (Batch batch : trainer.iterateDataset(fixture.data(comm, 25))) {
                try (batch) {
                    float[] expected = name.equals("scripted") ? nextInputMean(script, batch) : null;
                    EasyTrain.trainBatch(trainer, batch);
                    trainer.step();
                    Fixture.check(
                            expected == null
                                    || inputMean(script, batch.getManager())
                                            .allClose(batch.getManager().create(expected), 0, 1e-5, false),
                            name + ": the running mean is not that of all ranks' batches");
                }
            }
            Fixture.check(!Arrays.equals(initial, weight.toFloatArray()), name + ": the module was not trained");

            float[] mine = predict(trainer);
            float[] ofRankZero = mine.clone();
            comm.broadcast(CommBuffer.of(ofRankZero), 0);
            Fixture.check(Arrays.equals(mine, ofRankZero), name + ": the ranks' predictions differ");
        }
    }

    private float[] nextInputMean(PtSymbolBlock script, Batch batch) {
        float[] mean = batch.getData().head().mean(new int[] {0}).toFloatArray();
        comm.allReduce(mean, ReduceOp.AVG);
        NDManager manager = batch.getManager();
        return inputMean(script, manager)
                .mul(1 - MOMENTUM)
                .add(manager.create(mean).mul(MOMENTUM))
                .toFloatArray();
    }

    private static NDArray inputMean(PtSymbolBlock script, NDManager manager) {
        try (IValue mean = IValueUtils.runMethod(script, "input_mean")) {
            return mean.toTensor((PtNDManager) manager);
        }
    }

    private static float[] predict(Trainer trainer) {
        NDArray inputs = trainer.getManager().eye(Fixture.WIDTH);
        return trainer.evaluate(new NDList(inputs)).head().toFloatArray();
    }
}
