package com.invaract.sparkadapter;

import com.invaract.sparkadapter.attach.Attachment;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkContext$;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import scala.Option;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/**
 * Attaches the gate to an application that has any of its settings. Spark finds this class through
 * {@code META-INF/services}, so no job can displace it. It is public only for that.
 */
public final class ClassPathExtension extends AbstractFunction1<SparkSessionExtensions, BoxedUnit>
    implements SparkSessionExtensionsProvider {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    Attachment.attachLazily(extensions);
    Option<SparkContext> context = SparkContext$.MODULE$.getActive();
    if (context.isDefined()) {
      Attachment.openIfAsked(context.get());
    }
    return BoxedUnit.UNIT;
  }
}
