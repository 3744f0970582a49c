package io.jccl.internal.run;

import io.jccl.internal.call.Call;
import io.jccl.internal.model.Span;
import io.jccl.internal.model.StepFormat;
import io.jccl.schedule.Step;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs steps in their lanes' stead, and notes when. The thread that runs the calls owns it. */
public final class Tracer {
    private record Note(int lane, Step step, long tile, long bytes, long startNanos, long endNanos) {}

    private final List<Note> notes = new ArrayList<>();
    private final int mostNotes;

    public Tracer(int mostNotes) {
        this.mostNotes = mostNotes;
    }

    public List<Span> spans(int rank) {
        return notes.stream()
                .map(note -> new Span(
                        rank,
                        note.lane,
                        StepFormat.of(note.step),
                        note.tile,
                        note.bytes,
                        note.startNanos / 1e3,
                        note.endNanos / 1e3))
                .toList();
    }

    @Nullable
    LinkOperand tryRun(int lane, LoweredStep step, Call call, Mover mover, long tileStart, long tileBytes) {
        long start = System.nanoTime();
        LinkOperand blocker = step.tryRun(call, mover, tileStart, tileBytes);
        long bytes = step.bytes(tileStart, tileBytes);
        if (blocker == null && !LoweredStep.isSkipped(bytes, tileStart) && notes.size() < mostNotes) {
            notes.add(new Note(lane, step.step(), tileStart / tileBytes, bytes, start, System.nanoTime()));
        }
        return blocker;
    }
}
