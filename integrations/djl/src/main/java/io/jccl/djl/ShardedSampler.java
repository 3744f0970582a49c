package io.jccl.djl;

import ai.djl.training.dataset.RandomAccessDataset;
import ai.djl.training.dataset.Sampler;
import io.jccl.Communicator;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Gives each rank its share of a shuffled data set, in the same number of full batches.
 *
 * {@snippet :
 * Dataset images = new ArrayDataset.Builder()
 *         .setData(pixels)
 *         .optLabels(labels)
 *         .setSampling(new ShardedSampler(comm, 64, 1))
 *         .build();
 * }
 *
 * <p>Every rank holds the whole data set. A step's batches, laid end to end in rank order, are the batch that one rank
 * would get with {@code comm.size()} times the batch size. The samples that do not fill a last step are left out, and
 * are different ones in each epoch. So it is for training, not for evaluation.
 *
 * <p>The thread that trains owns it.
 */
public final class ShardedSampler implements Sampler {
    private static final int MAX_SAMPLES = Integer.MAX_VALUE - 8;

    private final Communicator comm;
    private final int batchSize;
    private long epochSeed;

    /**
     * Makes a sampler, as in {@code new ShardedSampler(comm, 64, 1)}. Every rank must pass the same numbers.
     *
     * @param batchSize the samples that one rank takes in a step
     * @param seed shuffles the first epoch, and grows by one with each. To resume, add the number of finished epochs.
     */
    public ShardedSampler(Communicator comm, int batchSize, long seed) {
        if (batchSize < 1) {
            throw new IllegalArgumentException("The batch size must be at least 1, not " + batchSize + ".");
        }
        this.comm = Objects.requireNonNull(comm, "comm");
        this.batchSize = batchSize;
        epochSeed = seed;
    }

    /**
     * Starts the next epoch, as {@code trainer.iterateDataset(images)} does. It is a collective: every rank must call
     * it.
     *
     * @throws IllegalStateException if the ranks differ in the data set's size, the batch size or the seed
     * @throws IllegalArgumentException if the data set is too small for one step
     */
    @Override
    public Iterator<List<Long>> sample(RandomAccessDataset dataset) {
        long samples = dataset.size();
        String facts = samples + " samples, batches of " + batchSize + " and the seed " + epochSeed;
        Agreement.require(
                comm,
                facts,
                "how they sample. Rank " + comm.rank() + " has " + facts + ". Every rank must have the same.");
        long samplesPerStep = (long) batchSize * comm.size();
        if (samples < samplesPerStep || samples > MAX_SAMPLES) {
            throw new IllegalArgumentException(
                    "The data set has %d samples, but %d ranks with batches of %d need between %d and %d."
                            .formatted(samples, comm.size(), batchSize, samplesPerStep, MAX_SAMPLES));
        }
        int[] order = shuffled((int) samples, epochSeed++);
        return IntStream.range(0, (int) (samples / samplesPerStep))
                .map(step -> (step * comm.size() + comm.rank()) * batchSize)
                .mapToObj(first -> Arrays.stream(order, first, first + batchSize)
                        .asLongStream()
                        .boxed()
                        .toList())
                .iterator();
    }

    /** Returns one rank's batch size, so that a step takes {@code sampler.getBatchSize() * comm.size()} samples. */
    @Override
    public int getBatchSize() {
        return batchSize;
    }

    private static int[] shuffled(int count, long seed) {
        // Random's algorithm is specified, so all JDKs shuffle alike. Close seeds give similar first
        // numbers, so they are spread out.
        Random random = new Random(seed * 0x9E3779B97F4A7C15L);
        int[] order = new int[count];
        for (int i = 0; i < count; i++) {
            int place = random.nextInt(i + 1);
            order[i] = order[place];
            order[place] = i;
        }
        return order;
    }
}
