// Least squares for one record of sums after another, in float64. Columns run x, then y. Squares are weighted means.
//
// Summing, centring and factoring leave entry (i, j) of the normal equations off by at most u·reachᵢ·reachⱼ. Scale them
// to A·v = b with a unit diagonal, and let nᵢ = √(A⁻¹)ᵢᵢ, L = Σ nⱼ·reachⱼ and T = reach_y + Σ |vⱼ|·reachⱼ. To first order
// the inverse is then off by u·L², vᵢ by u·T·L·nᵢ, the fitted values by u·T·L, and the mean squared residual by u·T².
// A record whose bound is too large, or whose rank is in any doubt, is left to the general solver.


const EPSILON: f64 = f64.EPSILON / 2;
/** The error of a float64 sum, against the sum of its terms' sizes: four roundings in a term, and four in adding. */
const SUM_ERROR: f64 = 8 * EPSILON;
/** Up to this error of the inverse, the higher orders are within `HIGHER_ORDERS`. */
const FIRST_ORDER: f64 = 0.01;
const HIGHER_ORDERS: f64 = 1.05;
/** Every direction must be a hundred times as long as the rank rule's few roundings. */
const CLEAR_OF_BLUR: f64 = 100 * 4 * EPSILON;

/** An address, to be indexed as an array. */
@unmanaged
class Values<T> {
  @inline @operator('[]') get(i: i32): T { return load<T>(changetype<usize>(this) + i * sizeof<T>()); }
  @inline @operator('[]=') set(i: i32, value: T): void { store<T>(changetype<usize>(this) + i * sizeof<T>(), value); }
}
type Floats = Values<f64>;

/** The host lays out these addresses in this order. BatchedSolver says what those that it reads or writes hold. */
@unmanaged
class Arrays {
  shift: Floats; offset: Floats; mean: Floats; variance: Floats; deviation: Floats; scale: Floats;
  valueErrors: Floats; excluded: Floats; probe: Floats;
  /** The ridge on each column, each kept column's nᵢ, and room for two vectors. */
  ridge: Floats; reach: Floats; leeway: Floats; whitened: Floats; image: Floats;
  intercepts: Floats; residualSquare: Floats; findings: Floats;
  upper: Floats; inverse: Floats; coefficients: Floats; coefficientErrors: Floats;
  kept: Values<i32>;
}

/** The places in `findings`. */
const RANK = 0, RESIDUAL_SUM_ERROR = 1, EACH_COEFFICIENT_ERROR = 2;

let arrays = changetype<Arrays>(0), sums = changetype<Floats>(0);
let features = 0, columns = 0, rank = 0, hasIntercept = false;
let perWeight: f64 = 0, rounding: f64 = 0;

@inline
function rowStart(i: i32): i32 {
  return (((i + 1) * (i + 1)) >> 2) << 1;
}

/**
 * Returns a bound on the error of the coefficients, their standard errors, the fitted values and R².
 * The ridge `alpha` is in the units of the record's weights.
 */
export function solveRecord(
  addresses: usize, record: usize, xColumns: i32, allColumns: i32, intercept: bool, alpha: f64, scaled: bool,
): f64 {
  arrays = changetype<Arrays>(addresses);
  sums = changetype<Floats>(record);
  features = xColumns;
  columns = allColumns;
  hasIntercept = intercept;
  perWeight = 1 / sums[rowStart(columns) + columns];
  let error = centre(alpha, scaled);
  if (!(error < FIRST_ORDER)) return Infinity;
  const freedom = alpha > 0 ? 1 : sums[rowStart(columns + 1)] - rank - i32(intercept);
  const leverage = freedom < 0 ? Infinity : factor();
  error = max(error, rounding * leverage * leverage);
  if (!(error < FIRST_ORDER)) return Infinity;
  arrays.findings[RANK] = rank;
  arrays.findings[RESIDUAL_SUM_ERROR] = 0;
  arrays.findings[EACH_COEFFICIENT_ERROR] = 0;
  for (let column = features; column < columns; column++) error = max(error, fitTarget(column, leverage, freedom == 0));
  return isNaN(error) ? Infinity : error;
}

/** Finds the columns' means and scales, and u. Returns the worst relative error of a variance. */
function centre(alpha: f64, scaled: bool): f64 {
  const totals = rowStart(columns);
  let worst: f64 = 0, ofValues: f64 = 0;
  rank = 0;
  for (let j = 0; j < columns; j++) {
    const square = sums[rowStart(j) + j] * perWeight, offset = sums[totals + j] * perWeight;
    const mean = arrays.shift[j] + offset, variance = square - offset * offset;
    const reach = sqrt(square) + abs(offset), blur = j < features ? CLEAR_OF_BLUR * mean : 0;
    if (square > 0 && !(variance > blur * blur)) return Infinity;
    if (square > 0 && reach * reach > worst * variance) worst = (reach * reach) / variance;
    const distance = hasIntercept ? 0 : abs(mean);
    if (distance > 1e100 || (distance > 0 && distance < 1e-100 && square == 0)) return Infinity;
    const second = variance + distance * distance, deviation = sqrt(second);
    arrays.offset[j] = offset;
    arrays.mean[j] = mean;
    arrays.variance[j] = variance;
    arrays.reach[j] = reach + distance;
    arrays.deviation[j] = deviation;
    if (j >= features) continue;
    if (arrays.valueErrors[j] > 0) ofValues = max(ofValues, arrays.valueErrors[j] / deviation);
    const ridge = alpha * perWeight * (scaled && second > 0 ? second : 1);
    if (alpha > 0 && !(ridge > 1e-250 && ridge < 1e250)) return Infinity;
    const scale = alpha > 0 ? sqrt(second + ridge) : arrays.excluded[j] ? 0 : deviation;
    arrays.ridge[j] = ridge;
    arrays.scale[j] = scale;
    if (scale > 0) arrays.kept[rank++] = j;
  }
  rounding = HIGHER_ORDERS * (SUM_ERROR + (6 + 3 * features) * EPSILON + 2 * ofValues);
  return rounding * worst;
}

/** The mean product of two columns, where i > j. */
@inline
function product(i: i32, j: i32): f64 {
  const covariance = sums[rowStart(i) + j] * perWeight - arrays.offset[i] * arrays.offset[j];
  return hasIntercept ? covariance : covariance + arrays.mean[i] * arrays.mean[j];
}

/** Cholesky's method, column by column. Returns L, which is not finite if that breaks down. */
function factor(): f64 {
  const kept = arrays.kept, scale = arrays.scale, upper = arrays.upper, inverse = arrays.inverse;
  const leeway = arrays.leeway, reach = arrays.reach, stride = features;
  for (let j = 0; j < rank; j++) {
    const column = kept[j];
    let pivot: f64 = 1;
    for (let i = 0; i < j; i++) {
      let entry = product(column, kept[i]) / (scale[column] * scale[kept[i]]);
      for (let k = 0; k < i; k++) entry -= upper[k * stride + i] * upper[k * stride + j];
      entry *= inverse[i * stride + i];
      upper[i * stride + j] = entry;
      pivot -= entry * entry;
    }
    const root = sqrt(pivot), perRoot = 1 / root;
    upper[j * stride + j] = root;
    inverse[j * stride + j] = perRoot;
    leeway[j] = perRoot * perRoot;
    for (let i = 0; i < j; i++) {
      let entry: f64 = 0;
      for (let k = i; k < j; k++) entry -= upper[k * stride + j] * inverse[k * stride + i];
      entry *= perRoot;
      inverse[j * stride + i] = entry;
      leeway[i] += entry * entry;
    }
  }
  let leverage: f64 = 0, blurred: f64 = 0;
  for (let i = 0; i < rank; i++) {
    const j = kept[i];
    leeway[i] = sqrt(leeway[i]);
    // A ridge is rounded too.
    reach[j] = larger(reach[j], scale[j]);
    const perScale = leeway[i] / scale[j];
    leverage += perScale * reach[j];
    blurred += perScale * abs(arrays.mean[j]);
  }
  return CLEAR_OF_BLUR * blurred < 1 ? leverage : Infinity;
}

/** Solves for one column of y, and returns its error. */
function fitTarget(column: i32, leverage: f64, interpolates: bool): f64 {
  const kept = arrays.kept, scale = arrays.scale, upper = arrays.upper, inverse = arrays.inverse;
  const whitened = arrays.whitened, coefficients = arrays.coefficients, deviation = arrays.deviation;
  const target = column - features, first = target * features, unit = deviation[column];
  let residual = unit * unit;
  for (let j = 0; j < rank; j++) {
    let entry = product(column, kept[j]) / scale[kept[j]];
    for (let k = 0; k < j; k++) entry -= upper[k * features + j] * whitened[k];
    entry *= inverse[j * features + j];
    whitened[j] = entry;
    residual -= entry * entry;
  }
  if (rank < features) for (let j = 0; j < features; j++) coefficients[first + j] = arrays.coefficientErrors[first + j] = 0;
  let terms = arrays.reach[column], penalty: f64 = 0, rise: f64 = 0;
  for (let i = rank - 1; i >= 0; i--) {
    const j = kept[i];
    let entry = whitened[i];
    for (let k = i + 1; k < rank; k++) entry -= upper[i * features + k] * whitened[k];
    whitened[i] = entry * inverse[i * features + i];
    const coefficient = whitened[i] / scale[j];
    coefficients[first + j] = coefficient;
    terms += abs(coefficient) * arrays.reach[j];
    penalty += arrays.ridge[j] * coefficient * coefficient;
    rise += coefficient * arrays.mean[j];
  }
  arrays.intercepts[target] = hasIntercept ? arrays.mean[column] - rise : 0;
  residual = interpolates ? 0 : max(residual - penalty, 0);
  arrays.residualSquare[target] = residual;

  const fitted = rounding * terms * leverage;
  const square = rounding * terms * terms + fitted * (fitted + 2 * sqrt(penalty));
  let worst: f64 = 0, largest = unit, each: f64 = 0;
  for (let i = 0; i < rank; i++) {
    const j = kept[i], error = (fitted * arrays.leeway[i]) / scale[j], size = abs(coefficients[first + j]);
    arrays.coefficientErrors[first + j] = error;
    worst = larger(worst, error * deviation[j]);
    largest = larger(largest, size * deviation[j]);
    if (deviation[j] > 0) each = larger(each, error / size);
  }
  if (unit == 0) return 0;
  const findings = arrays.findings;
  findings[EACH_COEFFICIENT_ERROR] = max(findings[EACH_COEFFICIENT_ERROR], each);
  if (!interpolates) findings[RESIDUAL_SUM_ERROR] = max(findings[RESIDUAL_SUM_ERROR], square / residual);
  return max(max(worst / largest, fitted / unit), interpolates ? 0 : (2 * square) / (unit * unit));
}

/** Quicker than `max`, and passes over a NaN in b. */
@inline
function larger(a: f64, b: f64): f64 {
  return f64x2.extract_lane(f64x2.pmax(f64x2.splat(a), f64x2.splat(b)), 0);
}

/** The condition number of the record that was solved last, as `conditionOf` estimates it. */
export function conditionOfRecord(steps: i32): f64 {
  return largestSingularValue(arrays.upper, steps) * largestSingularValue(arrays.inverse, steps);
}

/** By the power method, from `probe`. The solver's bound on the inverse keeps the powers in range. */
function largestSingularValue(triangle: Floats, steps: i32): f64 {
  const image = arrays.image, size = rank, stride = features;
  let vector = arrays.probe, before: f64 = 0, after: f64 = 0;
  for (let step = 0; step < steps; step++) {
    for (let i = 0; i < size; i++) {
      let sum: f64 = 0;
      for (let j = 0; j < size; j++) sum += triangle[i * stride + j] * vector[j];
      image[i] = sum;
    }
    vector = arrays.whitened;
    before = after;
    after = 0;
    for (let j = 0; j < size; j++) {
      let sum: f64 = 0;
      for (let i = 0; i < size; i++) sum += triangle[i * stride + j] * image[i];
      vector[j] = sum;
      after += sum * sum;
    }
  }
  return sqrt(sqrt(after / before));
}
