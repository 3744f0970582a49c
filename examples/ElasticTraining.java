import io.jccl.*;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.NullMarked;

/**
 * Fits a linear model while the job loses a rank and gains one.
 *
 * <pre>./jccl run --np 3 --keep-going examples/ElasticTraining.java</pre>
 *
 * <p>The last rank dies in the middle of a step, so the launcher ends with its status, 137. Rank 0 then starts a
 * replacement, as a cluster's scheduler might.
 */
@NullMarked
public final class ElasticTraining {
    private static final String INVITATION = "EXAMPLE_INVITATION";
    private static final int FEATURES = 64;
    private static final int SAMPLES_PER_RANK = 32;
    private static final double LEARNING_RATE = 0.05;
    private static final int FATAL_STEP = 50;
    private static final int STEPS_AFTER_REPAIR = 400;
    private static final int MOST_STEPS = 20_000;

    // These three fields are the whole state, which a new rank gets from rank 0.
    private final double[] weights = new double[FEATURES];
    private final int[] step = {0};
    private final int[] lastStep = {MOST_STEPS};

    private ElasticTraining() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        String invitation = System.getenv(INVITATION);
        Communicator comm = invitation == null
                ? Communicator.fromEnvironment()
                : Communicator.builder().connect(invitation);
        new ElasticTraining().train(comm, invitation == null && comm.rank() > 0 && comm.rank() == comm.size() - 1);
    }

    private void train(Communicator first, boolean doomed) throws IOException, InterruptedException {
        List<Process> replacements = new ArrayList<>();
        int ranks = first.size();
        boolean leads = first.rank() == 0;
        try (Elastic job = new Elastic(first, this::shareState)) {
            while (step[0] < lastStep[0]) {
                double[] gradient = job.step(comm -> averageGradient(comm, doomed));

                // The state changes only after the step has succeeded, and so on all surviving ranks alike.
                Arrays.setAll(weights, i -> weights[i] - LEARNING_RATE * gradient[i]);
                step[0]++;
                int ranksNow = job.communicator().size();
                if (leads && ranksNow != ranks) {
                    System.out.printf("Step %d: %d ranks, error %.1e%n", step[0], ranksNow, error());
                }
                if (leads && ranksNow < ranks) {
                    replacements.add(startReplacement(job.communicator().invitation()));
                }
                ranks = ranksNow;
            }
            job.finish();
        }
        // The replacement shares rank 0's output, and printf would write the line in pieces.
        System.out.println("Done after %d steps on %d ranks: error %.1e, weights #%08x"
                .formatted(step[0], ranks, error(), Arrays.hashCode(weights)));
        for (Process replacement : replacements) {
            replacement.waitFor(1, TimeUnit.MINUTES);
        }
    }

    /** Runs at the start, and when a rank has joined. A job of one rank loses none, so it just trains. */
    private void shareState(Communicator comm) {
        if (comm.rank() == 0 && (step[0] > 0 || comm.size() == 1)) {
            lastStep[0] = step[0] + STEPS_AFTER_REPAIR;
        }
        comm.broadcast(CommBuffer.of(weights), 0);
        comm.broadcast(CommBuffer.of(step), 0);
        comm.broadcast(CommBuffer.of(lastStep), 0);
    }

    private double[] averageGradient(Communicator comm, boolean doomed) {
        SplittableRandom data = new SplittableRandom(1000L * step[0] + comm.rank());
        double[] gradient = new double[FEATURES];
        for (int sample = 0; sample < SAMPLES_PER_RANK; sample++) {
            double[] x = data.doubles(FEATURES, -1, 1).toArray();
            double miss = 0;
            for (int i = 0; i < FEATURES; i++) {
                miss += (weights[i] - trueWeight(i)) * x[i];
            }
            for (int i = 0; i < FEATURES; i++) {
                gradient[i] += 2 * miss * x[i] / SAMPLES_PER_RANK;
            }
        }
        // A real model takes longer, which gives the replacement time to start.
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
        if (doomed && step[0] == FATAL_STEP) {
            Runtime.getRuntime().halt(137);
        }
        comm.allReduce(gradient, ReduceOp.AVG);
        return gradient;
    }

    private double error() {
        double worst = 0;
        for (int i = 0; i < FEATURES; i++) {
            worst = Math.max(worst, Math.abs(weights[i] - trueWeight(i)));
        }
        return worst;
    }

    private static double trueWeight(int feature) {
        return Math.sin(feature);
    }

    /** Runs this program again. The invitation holds the job's key, so it goes in the environment. */
    private static Process startReplacement(String invitation) throws IOException {
        ProcessHandle.Info self = ProcessHandle.current().info();
        List<String> command = new ArrayList<>(List.of(self.command().orElseThrow()));
        command.addAll(List.of(self.arguments().orElseThrow()));
        ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
        builder.environment().put(INVITATION, invitation);
        return builder.start();
    }
}
