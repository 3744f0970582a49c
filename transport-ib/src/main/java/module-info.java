/** The transport through InfiniBand, RoCE and iWARP. */
module io.jccl.transport.ib {
    requires io.jccl;

    provides io.jccl.spi.TransportProvider with
            io.jccl.internal.ib.IbProvider;
}
