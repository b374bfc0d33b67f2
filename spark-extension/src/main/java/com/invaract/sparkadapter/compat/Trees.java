package com.invaract.sparkadapter.compat;

import java.lang.invoke.MethodHandle;
import java.lang.reflect.InvocationTargetException;
import org.apache.spark.sql.catalyst.plans.QueryPlan;
import org.apache.spark.sql.catalyst.trees.TreeNode;

/** The members of Spark's trees that give a {@code Seq}, which is another type in each Scala. */
public final class Trees {
  private static final MethodHandle CHILDREN = Reflect.handle(TreeNode.class, "children");
  private static final MethodHandle OUTPUT = Reflect.handle(QueryPlan.class, "output");

  private Trees() {}

  public static Object childrenOf(Object node) {
    return Reflect.get(CHILDREN, node);
  }

  /** Spark recurses to answer this. If it goes too deep, that is a failure like any other. */
  public static Object outputOf(Object plan) throws InvocationTargetException {
    try {
      return Reflect.get(OUTPUT, plan);
    } catch (StackOverflowError e) {
      throw new InvocationTargetException(e);
    }
  }
}
