package com.invaract.sparkadapter.plan;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.compat.Trees;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.InvocationTargetException;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import scala.Product;

/**
 * Names a statement's command alike for the rule and for the listener, without holding on to it.
 *
 * <p>The command's own identity will not do: if its query has a CTE, the rule is shown a copy. That
 * copy has the same columns, and shares every field that holds no plan or expression.
 */
public final class CommandIds {
  /**
   * The root with which a stream starts. It is known by its sink, which the running query keeps.
   */
  public static final String STREAM = "org.apache.spark.sql.catalyst.streaming.WriteToStream";

  private static final MethodHandle PROJECT_LIST = Reflect.handle(Project.class, "projectList");

  private CommandIds() {}

  public static String of(Object command) throws ReflectiveOperationException {
    if (command.getClass().getName().equals(STREAM)) {
      return ofObject(Reflect.get(command, "sink"));
    }
    List<Object> children = Reflect.list(Trees.childrenOf(command));
    if (children.isEmpty()) {
      return ofObject(command);
    }
    StringBuilder commandId = new StringBuilder(command.getClass().getName());
    Product fields = (Product) command;
    for (int i = 0; i < fields.productArity(); i++) {
      Object field = fields.productElement(i);
      if (isAmong(field, children)) {
        commandId.append('#').append(firstColumnOf(field));
      } else if (!(field instanceof Expression
          || field instanceof scala.Option
          || field instanceof scala.collection.Iterable
          || field instanceof Boolean)) {
        commandId.append('@').append(System.identityHashCode(field));
      }
    }
    return commandId.toString();
  }

  /**
   * A projection makes its columns anew each time that it is asked for them. A query that is too
   * deep for Spark to give its columns counts as having none.
   */
  private static long firstColumnOf(Object query) {
    Object columns;
    try {
      columns = query instanceof Project ? Reflect.get(PROJECT_LIST, query) : Trees.outputOf(query);
    } catch (InvocationTargetException tooDeep) {
      return -1;
    }
    scala.collection.Iterator<?> first = ((scala.collection.Iterable<?>) columns).iterator();
    return first.hasNext() ? ((NamedExpression) first.next()).exprId().id() : -1;
  }

  private static boolean isAmong(Object field, List<Object> children) {
    for (Object child : children) {
      if (child == field) {
        return true;
      }
    }
    return false;
  }

  public static String ofObject(Object object) {
    return object.getClass().getName() + '@' + System.identityHashCode(object);
  }
}
