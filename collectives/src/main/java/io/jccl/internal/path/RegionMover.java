package io.jccl.internal.path;

import io.jccl.DataType;
import io.jccl.internal.call.Region;
import io.jccl.internal.run.Mover;

/** A mover that also copies between regions outside any schedule. */
public interface RegionMover extends Mover {
    /** Starts a copy, which {@link #complete} finishes. It applies the factor of a scaled source. */
    void copy(DataType type, Region from, long fromOffset, Region to, long toOffset, long bytes);

    /** Drops all references to the program's memory, once the copies that have started have ended. */
    void reset();
}
