package io.jccl.internal.device;

/** The numbers and layouts that the host shares with the channel kernels. {@code mesh.cuh} explains the structs. */
public final class ChannelLayout {
    public static final int MOST_MEMBERS = 64;
    public static final int SLOTS = 2;
    public static final int BLOCK_THREADS = 128;
    public static final int BLOCKS_PER_MULTIPROCESSOR = 4;
    public static final int ARGUMENT_WORDS = 124;
    public static final int STORED_WORDS = 500;

    // The peers of a move.
    public static final int NOBODY = 255;
    public static final int EVERYBODY = 254;

    // The struct Status.

    public static final long ABORT_LATCH = 0;
    public static final long CANCELLED = 64;
    public static final long MISMATCHED_PLACE_PLUS_ONE = 68;
    public static final long STALLED_MILLIS = 128;
    public static final int FIRST_ABORT_FLAG = 128 + MOST_MEMBERS * Integer.BYTES;
    public static final int ABORT_FLAG_BYTES = 128;
    public static final int STATUS_BYTES = FIRST_ABORT_FLAG + 256 * ABORT_FLAG_BYTES;

    // The struct Mesh, in longs.
    public static final int SIZE_AND_SELF = 0;
    public static final int CHANNELS_AND_SLOT_BYTES = 1;
    public static final int SLOTS_OFFSET = 2;
    public static final int FLAGS = 3;
    public static final int PLACES = 5;
    public static final int INBOXES = PLACES + MOST_MEMBERS / Long.BYTES;

    // The links that follow it.
    public static final int LINKS_OFFSET = 1024;
    public static final int LINK_BYTES = 32;

    // The struct LinkFlags. The kernels leave its second half to the hosts.
    public static final long FULL = 0;
    public static final long EMPTY = 8;
    public static final long SENDER_WAITS = 16;
    public static final long RECEIVER_WAITS = 20;
    public static final long SENT = 24;
    public static final long RECEIVED = 28;
    public static final int LINK_FLAGS_BYTES = 64;

    // The one-shot protocol. Each block moves so many packs, through an area of its own.
    public static final int ONE_SHOT_MEMBERS = 8;
    public static final int ONE_SHOT_PACKS = 64;
    public static final int ONE_SHOT_BLOCK_BYTES = ONE_SHOT_PACKS * 16;
    public static final int ONE_SHOT_AREA_BYTES = 2 * ONE_SHOT_MEMBERS * 2 * ONE_SHOT_BLOCK_BYTES + 32;
    public static final int ABORT_LATCH_IN_AREA = ONE_SHOT_AREA_BYTES - 28;

    private ChannelLayout() {}
}
