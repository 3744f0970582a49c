package io.jccl.internal.ib;

import io.jccl.internal.ib.verbs.Verbs;
import io.jccl.spi.Job;
import io.jccl.spi.Transport;
import io.jccl.spi.TransportProvider;

/** The {@code ib} transport. */
public final class IbProvider implements TransportProvider {
    @Override
    public String name() {
        return "ib";
    }

    @Override
    public int order() {
        return 200;
    }

    @Override
    public Transport open(Job job, int maxSlotBytes) {
        return new IbSetup(job, Verbs.installed(), Memlock::ofThisProcess).run(maxSlotBytes);
    }
}
