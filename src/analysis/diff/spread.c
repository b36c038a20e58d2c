#include "analysis/diff/spread.h"

#include <assert.h>
#include <math.h>

enum {
    MOST_DEGREES = 100,
    HALVINGS = 44
};

struct spread spread_of_sums(size_t runs, double mean, double squares) {
    double count = (double)runs;
    return (struct spread){runs,
                           runs < 2 ? 0 : fmax(squares - count * mean * mean, 0) / (count - 1)};
}

// The probability that |t| < sqrt(degrees) * tan(angle). For whole degrees of freedom, the density
// of the angle is a power of its cosine, whose integral is a finite series.
static double probability_within(int degrees, double angle) {
    double cosine = cos(angle), term = degrees % 2 ? cosine : 1, sum = 0;
    for (int power = degrees % 2; power < degrees - 1; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return degrees % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_t_critical(double degrees_of_freedom, double risk) {
    int degrees = (int)fmax(fmin(degrees_of_freedom + 1e-9, MOST_DEGREES), 1);
    double low = 0, high = M_PI_2;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        *(probability_within(degrees, middle) < 1 - risk ? &low : &high) = middle;
    }
    return sqrt(degrees) * tan(high);
}

double spread_error(struct spread old, struct spread new, double risk) {
    assert(old.runs && new.runs &&old.runs + new.runs > 2);
    double old_runs = (double)old.runs, new_runs = (double)new.runs;
    if (old.runs == 1 || new.runs == 1)
        return student_t_critical(old_runs + new_runs - 2, risk) *
               sqrt((old.variance + new.variance) * (1 / old_runs + 1 / new_runs));
    double of_old = old.variance / old_runs, of_new = new.variance / new_runs;
    double variance = of_old + of_new;
    if (variance <= 0)
        return 0;
    double degrees =
        variance * variance / (of_old * of_old / (old_runs - 1) + of_new * of_new / (new_runs - 1));
    return student_t_critical(degrees, risk) * sqrt(variance);
}
