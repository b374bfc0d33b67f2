package com.invaract.sparkadapter;

import com.invaract.sparkadapter.attach.Attachment;
import com.invaract.verification.ContractViolationException;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkContext$;
import org.apache.spark.sql.SparkSessionExtensions;
import scala.Option;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/** Attaches the gate through {@code spark.sql.extensions}. Naming it twice attaches it once. */
public final class InvaractSparkSessionExtension
    extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
  /**
   * {@inheritDoc}
   *
   * @throws ContractViolationException if the gate enforces, and cannot start
   */
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    try {
      Attachment.attach(extensions);
      // A builder's withExtensions runs this before there is a context; the first plan opens it.
      Option<SparkContext> context = SparkContext$.MODULE$.getActive();
      if (context.isDefined() && !context.get().isStopped()) {
        Attachment.open(context.get());
      }
    } catch (LinkageError | ClassCastException e) {
      // Spark would only log these two, and run the job without the gate.
      Attachment.cannotAttach(e);
    }
    return BoxedUnit.UNIT;
  }
}
