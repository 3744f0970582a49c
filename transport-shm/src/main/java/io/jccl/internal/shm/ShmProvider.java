package io.jccl.internal.shm;

import io.jccl.spi.Job;
import io.jccl.spi.Transport;
import io.jccl.spi.TransportProvider;
import java.nio.file.Path;

/** The {@code shm} transport. */
public final class ShmProvider implements TransportProvider {
    @Override
    public String name() {
        return "shm";
    }

    @Override
    public int order() {
        return 100;
    }

    @Override
    public boolean sharesMemory() {
        return true;
    }

    @Override
    public Transport open(Job job, int maxSlotBytes) {
        ShmFolder folder =
                job.setting("SHM_DIR", text -> new ShmFolder(Path.of(text))).orElseGet(ShmFolder::standard);
        try (ShmSetup setup = new ShmSetup(job, folder)) {
            return setup.run(maxSlotBytes);
        }
    }
}
