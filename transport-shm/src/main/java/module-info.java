/** The transport through shared memory. */
module io.jccl.transport.shm {
    requires io.jccl;

    provides io.jccl.spi.TransportProvider with
            io.jccl.internal.shm.ShmProvider;
}
