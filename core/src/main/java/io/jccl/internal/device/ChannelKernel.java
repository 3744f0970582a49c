package io.jccl.internal.device;

/**
 * The kernels of GPU channels. {@code channels.cu} describes them and their arguments. Those that are named after a
 * type can copy anything, but their only reductions are the sum and the average of that type.
 */
public enum ChannelKernel {
    LANES_OF_FLOAT16("lanesOfFloat16", 2 + ChannelLayout.ARGUMENT_WORDS),
    LANES_OF_BFLOAT16("lanesOfBfloat16", 2 + ChannelLayout.ARGUMENT_WORDS),
    LANES_OF_FLOAT32("lanesOfFloat32", 2 + ChannelLayout.ARGUMENT_WORDS),
    LANES_OF_ANY("lanesOfAny", 2 + ChannelLayout.ARGUMENT_WORDS),
    PHASE_OF_FLOAT16("phaseOfFloat16", 2 + ChannelLayout.ARGUMENT_WORDS),
    PHASE_OF_BFLOAT16("phaseOfBfloat16", 2 + ChannelLayout.ARGUMENT_WORDS),
    PHASE_OF_FLOAT32("phaseOfFloat32", 2 + ChannelLayout.ARGUMENT_WORDS),
    PHASE_OF_ANY("phaseOfAny", 2 + ChannelLayout.ARGUMENT_WORDS),
    ONE_SHOT("oneShot", 9 + ChannelLayout.ONE_SHOT_MEMBERS),
    STORE("store", 2 + ChannelLayout.STORED_WORDS);

    private final String symbol;
    private final int argumentWords;

    ChannelKernel(String symbol, int argumentWords) {
        this.symbol = symbol;
        this.argumentWords = argumentWords;
    }

    public String symbol() {
        return symbol;
    }

    /** Returns a zeroed argument. */
    public long[] newArgument() {
        return new long[argumentWords];
    }
}
