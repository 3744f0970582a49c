package io.jccl.internal.transport;

import io.jccl.internal.topology.Machine;
import io.jccl.spi.Job;
import java.util.Optional;

/** What JCCL's own transports may learn of a job beyond the SPI. */
public interface InternalJob extends Job {
    /** Returns the machine that {@code JCCL_TOPO_FILE} describes, as start-up has parsed it. */
    Optional<Machine> topologyFile();
}
