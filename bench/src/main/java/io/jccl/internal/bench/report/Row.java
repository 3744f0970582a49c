package io.jccl.internal.bench.report;

import io.jccl.internal.bench.spec.Case;

/**
 * One line of the table.
 *
 * @param contender empty unless algorithms are compared
 */
public record Row(Case spec, String contender, Measurement outOfPlace, Measurement inPlace) {
    public String reductionLabel() {
        return spec.workload().reduces() ? spec.reduction().label() : "none";
    }

    public int rootLabel() {
        return spec.workload().hasRoot() ? spec.root() : -1;
    }

    public double algorithmBandwidth(Measurement measurement) {
        return measurement.gigabytesPerSecond(spec.bytes());
    }

    public double busBandwidth(Measurement measurement) {
        return algorithmBandwidth(measurement) * spec.workload().busFactor(spec.ranks());
    }
}
