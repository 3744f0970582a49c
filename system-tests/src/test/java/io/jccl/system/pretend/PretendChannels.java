package io.jccl.system.pretend;

import static io.jccl.internal.device.ChannelLayout.EVERYBODY;
import static io.jccl.internal.device.ChannelLayout.NOBODY;
import static io.jccl.internal.device.ChannelLayout.SLOTS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.DataType;
import io.jccl.internal.api.BuiltInOp;
import io.jccl.internal.device.ChannelKernel;
import io.jccl.internal.device.ChannelLayout;
import io.jccl.internal.kernel.Reducer;
import io.jccl.internal.kernel.Sources;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/**
 * Runs the programs of the channel kernels on the CPU, with a thread for each block. It copies to each peer what the
 * kernels share in one slot.
 */
record PretendChannels(PretendStream stream, ChannelKernel kernel, long status) {
    private static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private record Move(
            long input,
            long output,
            long bytes,
            int from,
            int to,
            int firstInputs,
            int stageMoves,
            boolean defersCredits) {}

    private record Pass(long signature, long longestBytes, long factor, long kind, List<Move> moves) {
        static Pass at(long[] words, int first) {
            List<Move> moves = new ArrayList<>();
            for (int at = first + 4; moves.size() < field(words[first + 3], 3); at += 4) {
                long rest = words[at + 3];
                moves.add(new Move(
                        words[at],
                        words[at + 1],
                        words[at + 2],
                        field(rest, 0),
                        field(rest, 1),
                        field(rest, 2),
                        field(rest, 3),
                        field(rest, 4) != 0));
            }
            return new Pass(words[first], words[first + 1], words[first + 2], words[first + 3], moves);
        }

        long tag(Move move) {
            return ((signature + move.bytes()) * 0x9E3779B97F4A7C15L) << 8;
        }
    }

    private record Mesh(long address) {
        int size() {
            return readInt(address);
        }

        int self() {
            return readInt(address + 4);
        }

        int channels() {
            return readInt(address + 8);
        }

        int slotBytes() {
            return readInt(address + 12);
        }

        long word(int index) {
            return readLong(address + 8L * index);
        }

        long link(int owner, int peer, int channel) {
            return word(ChannelLayout.INBOXES + owner)
                    + ChannelLayout.LINKS_OFFSET
                    + (long) (peer * channels() + channel) * ChannelLayout.LINK_BYTES;
        }

        long slot(int receiver, int sender, int channel, int slot) {
            long index = (Math.floorMod(sender - receiver - 1L, size()) * (long) channels() + channel) * SLOTS + slot;
            return word(ChannelLayout.INBOXES + receiver) + word(ChannelLayout.SLOTS_OFFSET) + index * slotBytes();
        }

        int place(int member) {
            return MEMORY.get(JAVA_BYTE, address + 8L * ChannelLayout.PLACES + member);
        }
    }

    /** A link's end that a stage uses. */
    private record Use(Mesh mesh, int channel, int peer, boolean sends, Move move) {
        long ours() {
            return mesh.link(mesh.self(), peer, channel);
        }

        long theirs() {
            return mesh.link(peer, mesh.self(), channel);
        }

        long position() {
            return ours() + (sends ? 20 : 24);
        }

        long slot(int slot) {
            return sends ? mesh.slot(peer, mesh.self(), channel, slot) : mesh.slot(mesh.self(), peer, channel, slot);
        }
    }

    private static final class Cancelled extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    static void run(PretendStream stream, ChannelKernel kernel, int blocks, long[] argument) {
        if (kernel == ChannelKernel.STORE) {
            MemorySegment.copy(argument, 2, MEMORY, JAVA_LONG, argument[0], (int) argument[1]);
            return;
        }
        long[] words = kernel == ChannelKernel.ONE_SHOT || argument[1] == 0
                ? Arrays.copyOfRange(argument, 2, argument.length)
                : MEMORY.asSlice(argument[1], 8 << 16).toArray(JAVA_LONG);
        boolean isPhase = kernel.name().startsWith("PHASE");
        PretendChannels channels = new PretendChannels(stream, kernel, argument[0]);
        Runnable[] work = new Runnable[isPhase ? 1 : blocks];
        Arrays.setAll(work, block -> () -> {
            if (kernel == ChannelKernel.ONE_SHOT) {
                channels.runOneShot(argument, block);
            } else if (isPhase) {
                channels.runPhase(words);
            } else {
                channels.runLane(words, block);
            }
        });
        Arrays.stream(work)
                .map(block ->
                        CompletableFuture.runAsync(() -> channels.unlessCancelled(block), Thread::startVirtualThread))
                .toList()
                .forEach(CompletableFuture::join);
    }

    private void unlessCancelled(Runnable block) {
        try {
            checkAbort();
            block.run();
        } catch (Cancelled e) {
            writeInt(status + ChannelLayout.CANCELLED, 1);
        }
    }

    private void runLane(long[] words, int block) {
        int lane = 0;
        while ((char) (words[lane + 1] >> 16) <= block) {
            lane++;
        }
        int channel = (char) words[lane] + block - (char) (words[lane] >> 16);
        Mesh mesh = new Mesh(words[(int) (words[lane] >> 32)]);
        for (int word = (int) (words[lane] >> 32) + 1; word < words[lane + 1] >> 32; ) {
            long stride = (long) mesh.channels() * mesh.slotBytes();
            Pass pass = Pass.at(words, word);
            word += 4 + 4 * pass.moves().size();

            List<Use> unpublished = new ArrayList<>();
            for (long start = (long) channel * mesh.slotBytes();
                    start == 0 || start < pass.longestBytes();
                    start += stride) {
                for (int first = 0; first < pass.moves().size(); ) {
                    Move head = pass.moves().get(first);
                    List<Move> stage = pass.moves().subList(first, first += head.stageMoves());
                    unpublished.addAll(runStage(mesh, channel, pass, stage, start));
                    if (!head.defersCredits() || start + stride >= pass.longestBytes()) {
                        unpublished.forEach(use -> publish(pass, use));
                        unpublished.clear();
                    }
                }
            }
        }
    }

    private List<Use> runStage(Mesh mesh, int channel, Pass pass, List<Move> stage, long start) {
        List<Use> uses = uses(mesh, channel, stage, start);
        long[][] slots = new long[2][mesh.size()];
        for (Use use : uses) {
            int position = readInt(use.position());
            long tag = use.ours() + 8L * (position % SLOTS);
            await(
                    mesh.place(use.peer()),
                    () -> use.sends()
                            ? position - readInt(use.ours() + 16) < SLOTS
                            : (byte) readLong(tag) == (byte) (position + 1));
            expect(use.sends() || (readLong(tag) & ~0xffL) == pass.tag(use.move()), mesh.place(use.peer()));
            slots[use.sends() ? 1 : 0][use.peer()] = use.slot(position % SLOTS);
        }
        stage.forEach(move -> move(pass, move, mesh.self(), slots, start, mesh.slotBytes()));
        uses.forEach(use -> writeInt(use.position(), readInt(use.position()) + 1));
        return uses;
    }

    private static void publish(Pass pass, Use use) {
        int position = readInt(use.position());
        if (use.sends()) {
            writeLong(use.theirs() + 8L * ((position - 1) % SLOTS), pass.tag(use.move()) | (position & 0xff));
        } else {
            writeInt(use.theirs() + 16, position);
        }
    }

    private void runPhase(long[] words) {
        Mesh mesh = new Mesh(words[0]);
        Pass pass = Pass.at(words, 4);
        List<Use> uses = uses(mesh, 0, pass.moves(), words[1]);
        long[][] slots = new long[2][mesh.size()];
        for (Use use : uses) {
            int slot = (int) (words[use.sends() ? 3 : 2] >> use.peer()) & 1;
            expect(use.sends() || readLong(use.ours() + 8L * slot) == pass.tag(use.move()), mesh.place(use.peer()));
            slots[use.sends() ? 1 : 0][use.peer()] = use.slot(slot);
        }
        pass.moves().forEach(move -> move(pass, move, mesh.self(), slots, words[1], mesh.slotBytes()));
        for (Use use : uses) {
            long slot = words[use.sends() ? 3 : 2] >> use.peer() & 1;
            long link = use.sends() ? mesh.self() * mesh.size() + use.peer() : use.peer() * mesh.size() + mesh.self();
            long flags = mesh.word(ChannelLayout.FLAGS) + link * ChannelLayout.LINK_FLAGS_BYTES;
            writeInt(flags + (use.sends() ? ChannelLayout.EMPTY : ChannelLayout.FULL) + 4 * slot, 0);
            writeInt(flags + (use.sends() ? ChannelLayout.SENDER_WAITS : ChannelLayout.RECEIVER_WAITS), 0);
            writeInt(use.position(), readInt(use.position()) + 1);
            writeInt(flags + (use.sends() ? ChannelLayout.SENT : ChannelLayout.RECEIVED), readInt(use.position()));
            if (use.sends()) {
                writeLong(use.theirs() + 8 * slot, pass.tag(use.move()));
            }
            writeInt(flags + (use.sends() ? ChannelLayout.FULL : ChannelLayout.EMPTY) + 4 * slot, 1);
        }
    }

    /** It puts one signature in front of a block's data, where the kernel has one beside each word. */
    private void runOneShot(long[] call, int block) {
        int size = (char) call[8];
        int self = (char) (call[8] >> 16);
        long start = (long) block * ChannelLayout.ONE_SHOT_BLOCK_BYTES;
        long bytes = Math.min(call[2] - start, ChannelLayout.ONE_SHOT_BLOCK_BYTES);
        long area = (long) block * ChannelLayout.ONE_SHOT_AREA_BYTES;
        long calls = call[9 + self] + area + ChannelLayout.ONE_SHOT_AREA_BYTES - 32;
        long half = area + readInt(calls) % 2 * (ChannelLayout.ONE_SHOT_AREA_BYTES - 32L) / 2;
        long[][] slots = new long[2][size];
        for (int peer = 0; peer < size; peer++) {
            long theirs = call[9 + peer] + half + 2L * self * ChannelLayout.ONE_SHOT_BLOCK_BYTES;
            stream.move(call[5] + peer * call[7] + start, theirs + 8, bytes);
            writeLong(theirs, call[1] | 1);
        }
        for (int peer = 0; peer < size; peer++) {
            long ours = call[9 + self] + half + 2L * peer * ChannelLayout.ONE_SHOT_BLOCK_BYTES;
            await(peer, () -> readLong(ours) != 0);
            expect(readLong(ours) == (call[1] | 1), peer);
            writeLong(ours, 0);
            slots[0][peer] = ours + 8;
        }
        writeInt(calls, readInt(calls) + 1);
        Pass pass = new Pass(call[1], call[2], 0, call[4], List.of());
        if (call[8] >> 32 != 0) {
            move(pass, new Move(0, call[6], call[2], EVERYBODY, NOBODY, 1, 1, false), self, slots, start, bytes);
        } else {
            IntStream.range(0, size)
                    .forEach(peer -> stream.move(slots[0][peer], call[6] + peer * call[2] + start, bytes));
        }
    }

    private static List<Use> uses(Mesh mesh, int channel, List<Move> stage, long start) {
        List<Use> uses = new ArrayList<>();
        for (Move move : stage) {
            for (int peer = 0; peer < mesh.size() && (start == 0 || start < move.bytes()); peer++) {
                if (peer != mesh.self() && (move.from() == peer || move.from() == EVERYBODY)) {
                    uses.add(new Use(mesh, channel, peer, false, move));
                }
                if (peer != mesh.self() && (move.to() == peer || move.to() == EVERYBODY)) {
                    uses.add(new Use(mesh, channel, peer, true, move));
                }
            }
        }
        return uses;
    }

    private void move(Pass pass, Move move, int self, long[][] slots, long start, long tileBytes) {
        long bytes = Math.min(tileBytes, move.bytes() - start);
        if (bytes <= 0) {
            return;
        }
        List<Long> sources = new ArrayList<>();
        IntStream.range(0, slots[0].length)
                .filter(peer -> move.from() == EVERYBODY || move.from() == peer)
                .forEach(peer -> sources.add(slots[0][peer]));
        try (Arena arena = Arena.ofConfined()) {
            Reducer reducer = new Reducer(arena, (int) (pass.kind() >> 32));
            DataType type = DataType.values()[field(pass.kind(), 0)];
            if (move.input() != 0) {
                long own = field(pass.kind(), 2) == 0
                        ? move.input() + start
                        : scaled(pass, reducer, type, move.input() + start, arena.allocate(bytes));
                if (move.from() == EVERYBODY) {
                    sources.set(self, own);
                } else {
                    sources.add(own);
                }
            }
            if (sources.size() > 1 || field(pass.kind(), 2) != 0) {
                requireReduction(type, BuiltInOp.values()[field(pass.kind(), 1)], field(pass.kind(), 2) != 0);
            }
            long result = sources.size() == 1
                    ? sources.getFirst()
                    : arena.allocate(bytes).address();
            for (long at = 0; sources.size() > 1 && at < bytes; at += Reducer.BLOCK_BYTES) {
                Sources block = new Sources(sources.size());
                for (long source : sources) {
                    block.add(MEMORY, source + at, block.count() == 0 ? move.firstInputs() : 1);
                }
                reducer.reduce(type, BuiltInOp.values()[field(pass.kind(), 1)], block, MEMORY, result + at, (int)
                        Math.min(Reducer.BLOCK_BYTES, bytes - at));
            }
            IntStream.range(0, slots[1].length)
                    .filter(peer -> peer != self && (move.to() == EVERYBODY || move.to() == peer))
                    .forEach(peer -> stream.move(result, slots[1][peer], bytes));
            if (move.output() != 0) {
                stream.move(result, move.output() + start, bytes);
            }
        }
    }

    private void requireReduction(DataType type, BuiltInOp op, boolean scales) {
        boolean sums = !scales && (op == BuiltInOp.SUM || op == BuiltInOp.AVG);
        String name = kernel.name();
        if (kernel != ChannelKernel.ONE_SHOT && !name.endsWith("_ANY") && !(sums && name.endsWith("_" + type.name()))) {
            throw new AssertionError(kernel + " cannot reduce " + type + " by " + op);
        }
    }

    private static long scaled(Pass pass, Reducer reducer, DataType type, long input, MemorySegment copy) {
        copy.copyFrom(MEMORY.asSlice(input, copy.byteSize()));
        double factor = type.isFloatingPoint() ? Double.longBitsToDouble(pass.factor()) : (double) pass.factor();
        for (long at = 0; at < copy.byteSize(); at += Reducer.BLOCK_BYTES) {
            reducer.scale(type, factor, copy, at, (int) Math.min(Reducer.BLOCK_BYTES, copy.byteSize() - at));
        }
        return copy.address();
    }

    private void expect(boolean matches, int place) {
        if (!matches) {
            writeInt(status + ChannelLayout.MISMATCHED_PLACE_PLUS_ONE, place + 1);
            await(place, () -> false);
        }
    }

    private void await(int place, BooleanSupplier ready) {
        for (long start = System.nanoTime(); !ready.getAsBoolean(); PretendStream.pause(start)) {
            checkAbort();
            int millis = (int) ((System.nanoTime() - start) >> 20);
            if (millis > 10) {
                writeInt(status + ChannelLayout.STALLED_MILLIS + 4L * place, millis);
            }
        }
    }

    private void checkAbort() {
        if (readInt(status + ChannelLayout.FIRST_ABORT_FLAG) != 0) {
            throw new Cancelled();
        }
    }

    private static int field(long word, int index) {
        return (int) (word >> (8 * index)) & 0xff;
    }

    private static int readInt(long address) {
        return (int) JAVA_INT.varHandle().getVolatile(MEMORY, address);
    }

    private static long readLong(long address) {
        return (long) JAVA_LONG.varHandle().getVolatile(MEMORY, address);
    }

    private static void writeInt(long address, int value) {
        JAVA_INT.varHandle().setVolatile(MEMORY, address, value);
    }

    private static void writeLong(long address, long value) {
        JAVA_LONG.varHandle().setVolatile(MEMORY, address, value);
    }
}
