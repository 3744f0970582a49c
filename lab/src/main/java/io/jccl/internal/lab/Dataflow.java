package io.jccl.internal.lab;

import io.jccl.internal.model.StepFormat;
import io.jccl.schedule.Place;
import io.jccl.schedule.Place.Local;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Executes one tile on symbolic values, and checks every read. */
final class Dataflow {
    private final CallGraph call;
    private final Cells cells;
    private final @Nullable Value[] contents;
    private final @Nullable StepEvent[] writers;
    private final Map<Integer, @Nullable Value[]> scratchOfLane = new HashMap<>();
    private final Map<StepEvent, Value[]> sent = new HashMap<>();

    private Dataflow(CallGraph call, Cells cells) {
        this.call = call;
        this.cells = cells;
        this.contents = new Value[cells.count()];
        this.writers = new StepEvent[cells.count()];
        for (int rank = 0; rank < call.ranks; rank++) {
            Value input = new Value.Input(rank);
            for (int chunk = 0; chunk < call.chunks; chunk++) {
                contents[cells.cell(rank, Local.INPUT, chunk)] = call.holds(rank, Local.INPUT, chunk) ? input : null;
            }
        }
    }

    /** Returns what each cell holds at the end. */
    static List<@Nullable Value> run(CallGraph call, List<StepEvent> order, Cells cells) {
        Dataflow dataflow = new Dataflow(call, cells);
        for (StepEvent event : order) {
            if (!event.isSignal()) {
                dataflow.execute(event);
            }
        }
        return Arrays.<@Nullable Value>asList(dataflow.contents);
    }

    private void execute(StepEvent event) {
        List<Place> sources = event.step.sources();
        Value[][] operands = new Value[sources.size()][];
        int slots = 0;
        for (int source = 0; source < operands.length; source++) {
            Place place = sources.get(source);
            operands[source] = place instanceof Place.Link
                    ? Objects.requireNonNull(sent.get(event.senders.get(slots++)))
                    : read(event, place);
        }
        Value[] results = operands.length == 1 ? operands[0] : fold(event, operands);
        for (Place sink : event.step.sinks()) {
            write(event, sink, results);
        }
    }

    private Value[] fold(StepEvent event, Value[][] operands) {
        Value[] results = new Value[event.chunks.length];
        for (int i = 0; i < results.length; i++) {
            Value[] column = new Value[operands.length];
            for (int source = 0; source < column.length; source++) {
                column[source] = operands[source][i];
            }
            results[i] = Value.Fold.of(Arrays.asList(column));
            if (results[i].contributions() > call.ranks) {
                throw cells.flaw(
                        Flaw.WRONG_RESULT,
                        "Chunk %d %s after %s."
                                .formatted(event.chunks[i], OutputCheck.fault(results[i], call.ranks), event));
            }
        }
        return results;
    }

    private Value[] read(StepEvent event, Place place) {
        Value[] values = new Value[event.chunks.length];
        for (int i = 0; i < values.length; i++) {
            int chunk = event.chunks[i];
            Value value = place == Local.SCRATCH ? scratch(event)[chunk] : readCell(event, place, chunk);
            if (value == null) {
                throw cells.flaw(
                        Flaw.UNDEFINED_READ,
                        "Nothing has written chunk %d of %s when %s reads it."
                                .formatted(chunk, StepFormat.of(place), event));
            }
            values[i] = value;
            if (value.contributions() != values[0].contributions()) {
                throw uncountable("One source's chunks must hold equally many inputs, but %s reads %s and %s."
                        .formatted(event, values[0], value));
            }
        }
        return values;
    }

    private @Nullable Value readCell(StepEvent event, Place place, int chunk) {
        int cell = cells.cell(event, place, chunk);
        Value value = contents[cell];
        StepEvent writer = writers[cell];
        if (value == null || writer == null) {
            return value;
        }
        if (StepEvent.buffer(place) == Local.INPUT) {
            // A reduction may scale an input while it copies it, so even a plain copy onto the input changes it.
            if (call.collective.reduces() || !value.equals(new Value.Input(event.owner(place)))) {
                throw cells.flaw(
                        Flaw.UNDEFINED_READ,
                        "Chunk %d of an input is read by %s after %s has overwritten it."
                                .formatted(chunk, event, writer));
            }
            return value;
        }
        boolean isPartial = call.collective.reduces() && value.contributions() < call.ranks;
        if (place instanceof Place.Window window) {
            if (window.inputs() != (isPartial ? value.contributions() : Place.Window.WHOLE)
                    || (!isPartial && event.step.sources().size() > 1)) {
                throw uncountable(("A window's output must be finished and copied alone, or hold as many inputs as the"
                                + " window says, but %s reads %s.")
                        .formatted(event, value));
            }
            return value;
        }
        if (isPartial && writer.lane != event.lane) {
            throw uncountable("Only its own lane may read back a partial result, but %s reads %s from %s."
                    .formatted(event, value, writer));
        }
        return value;
    }

    private void write(StepEvent event, Place sink, Value[] values) {
        if (sink instanceof Place.Link) {
            sent.put(event, values);
            return;
        }
        for (int i = 0; i < values.length; i++) {
            if (sink == Local.SCRATCH) {
                scratch(event)[event.chunks[i]] = values[i];
            } else {
                int cell = cells.cell(event, sink, event.chunks[i]);
                contents[cell] = values[i];
                writers[cell] = event;
            }
        }
    }

    private @Nullable Value[] scratch(StepEvent event) {
        return scratchOfLane.computeIfAbsent(event.lane, _ -> new Value[call.chunks]);
    }

    private Counterexample uncountable(String text) {
        return cells.flaw(Flaw.UNCOUNTABLE, text);
    }
}
