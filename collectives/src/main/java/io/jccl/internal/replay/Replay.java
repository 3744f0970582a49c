package io.jccl.internal.replay;

import io.jccl.internal.call.AlgorithmChoice;
import io.jccl.internal.call.CallDescriptor;
import io.jccl.internal.flat.FlatCall;
import io.jccl.internal.flat.FlatProgram;
import io.jccl.schedule.Algorithm;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * All that a repeated call need not derive again. It refers to no buffer, so it serves any buffers of the same lengths.
 * The {@link ReplayCache} fills it anew for another call, so that no call allocates.
 */
public final class Replay {
    // The key.
    long rootAndTag;
    long shape = ReplayKeys.NONE;

    @Nullable
    AlgorithmChoice choice;

    String typeName = "";

    final CallDescriptor descriptor = new CallDescriptor();
    final FlatCall flat = new FlatCall();

    /** Differs for each call that any entry has been prepared for. */
    long version;

    long unnumberedSignature;
    long totalBytes;

    /** Whether ranks with GPU buffers expect to hear where this rank's are. */
    boolean exchangesAddresses;

    @Nullable
    Algorithm algorithm;

    @Nullable
    FlatProgram program;

    Replay() {}

    /** Returns false if the call has no flat program, and must take a data path. */
    public boolean hasProgram() {
        return program != null;
    }

    public CallDescriptor descriptor() {
        return descriptor;
    }

    public long totalBytes() {
        return totalBytes;
    }

    public Algorithm algorithm() {
        return Objects.requireNonNull(algorithm);
    }
}
