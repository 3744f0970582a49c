package io.jccl.internal.lab;

/** Carries a flaw from the check that found it to the verifier, which returns it as the verdict. */
final class Counterexample extends RuntimeException {
    private static final long serialVersionUID = 1;

    final Flaw flaw;

    Counterexample(Flaw flaw, String text) {
        super(text, null, false, false);
        this.flaw = flaw;
    }
}
