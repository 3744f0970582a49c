import io.jccl.*;
import java.util.Random;

/** The smallest data-parallel training loop. It fits a line to noisy samples of y = 3x + 2. */
class FitLine {
    void main() {
        try (Communicator comm = Communicator.fromEnvironment()) {
            // Each rank draws samples of its own, but all start from rank 0's weights.
            Random random = new Random(comm.rank());
            double[] weights = {random.nextGaussian(), random.nextGaussian()};
            comm.broadcast(CommBuffer.of(weights), 0);

            for (int step = 0; step < 500; step++) {
                double x = random.nextGaussian();
                double y = 3 * x + 2 + random.nextGaussian(0, 0.1);
                double error = weights[0] * x + weights[1] - y;
                double[] gradient = {error * x, error};

                comm.allReduce(gradient, ReduceOp.AVG);
                weights[0] -= 0.05 * gradient[0];
                weights[1] -= 0.05 * gradient[1];
            }
            IO.println("Rank " + comm.rank() + ": y = " + weights[0] + " x + " + weights[1]);
        }
    }
}
