package io.jccl.internal.replay;

import io.jccl.internal.api.BuiltInOp;
import io.jccl.internal.call.Call;
import io.jccl.internal.call.CallDescriptor;
import io.jccl.internal.call.CallHistory;
import io.jccl.internal.call.Signatures;
import io.jccl.internal.fabric.Fabric;
import io.jccl.internal.flat.FlatCompiler;
import io.jccl.internal.flat.FlatProgram;
import io.jccl.internal.model.Tiling;
import io.jccl.internal.path.RankContext;
import io.jccl.internal.path.SlotPath;
import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Role;
import java.lang.foreign.MemorySegment;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.agrona.collections.Long2ObjectHashMap;

/** Prepares calls for replay, and replays them. The thread that runs the calls owns it. */
public final class Replayer {
    /** By algorithm, and then by collective and root. A schedule that cannot be compiled has an empty entry. */
    private final IdentityHashMap<Algorithm, Long2ObjectHashMap<Optional<FlatProgram>>> programs =
            new IdentityHashMap<>();

    private final RankContext context;
    private final FlatCompiler compiler;
    private final SlotPath slots;
    private final Predicate<Call> exchangesAddresses;
    private final CallHistory history;
    private long preparations;

    /** Takes the test of whether the ranks exchange their buffers' addresses before a call. */
    public Replayer(RankContext context, FlatCompiler compiler, SlotPath slots, Predicate<Call> exchangesAddresses) {
        this.context = context;
        this.compiler = compiler;
        this.slots = slots;
        this.exchangesAddresses = exchangesAddresses;
        history = context.history();
    }

    /** Derives all that a checked call needs. The entry gets no program if the call is too long or too involved. */
    public void prepare(Replay entry, Call call) {
        Fabric fabric = context.fabric();
        entry.totalBytes = call.totalBytes(fabric.size());
        Algorithm algorithm = slots.choose(call);
        if (entry.totalBytes > ReplayCache.MOST_BYTES || slots.widens(call, algorithm)) {
            return;
        }
        FlatProgram program = program(algorithm, call.descriptor()).orElse(null);
        if (program == null) {
            return;
        }
        long blockBytes = call.inputBlocks().evenBytes();
        long chunkBytes = entry.flat.set(program, call.descriptor().type(), (BuiltInOp) call.op(), blockBytes);
        if (chunkBytes <= Tiling.tileBytes(fabric.slotBytes(), 1)) {
            entry.unnumberedSignature = call.descriptor().unnumberedSignature();
            entry.exchangesAddresses = exchangesAddresses.test(call);
            entry.version = ++preparations;
            entry.algorithm = algorithm;
            entry.program = program;
        }
    }

    /** Numbers a call that has a program, and runs it on native buffers. It ignores a buffer that the call lacks. */
    public void run(Replay call, MemorySegment input, MemorySegment output) {
        FlatProgram program = Objects.requireNonNull(call.program);
        long signature = Signatures.mix(call.unnumberedSignature, history.recordAgain(call.descriptor, call.version));
        program.start();
        if (call.exchangesAddresses) {
            declineWindows(call, signature, input, output);
        }
        program.finish(call.flat, signature, input, output);
        if (call.exchangesAddresses) {
            context.exchange().finishAllGather();
        }
    }

    /** As on the slot path, the data follows this rank's row at once, and peers' rows are read before their data. */
    private void declineWindows(Replay call, long signature, MemorySegment input, MemorySegment output) {
        FlatProgram program = Objects.requireNonNull(call.program);
        context.exchange().begin(signature);
        context.exchange().decline(true);
        if (program.receives()) {
            program.trySend(call.flat, signature, input, output);
            context.exchange().finishAllGather();
        }
    }

    @SuppressWarnings("EnumOrdinal") // The key never leaves this class.
    private Optional<FlatProgram> program(Algorithm algorithm, CallDescriptor descriptor) {
        var known = programs.computeIfAbsent(algorithm, _ -> new Long2ObjectHashMap<>());
        long key = (long) descriptor.rank() << Integer.SIZE
                | descriptor.collective().ordinal();
        Optional<FlatProgram> program = known.get(key);
        if (program == null) {
            Fabric fabric = context.fabric();
            Role role = new Role(descriptor.collective(), fabric.topology(), fabric.rank(), descriptor.rank());
            program = compiler.compile(algorithm, role);
            known.put(key, program);
        }
        return program;
    }
}
