package io.jccl.internal.bench.report;

import java.util.Objects;

/** The version of JCCL, from the manifest of its jar. */
public final class Release {
    private Release() {}

    public static String version() {
        return Objects.requireNonNullElse(Release.class.getPackage().getImplementationVersion(), "unpackaged");
    }
}
