// Package fit divides what a whole GPU counted among the kernels that ran on it. It imports nothing of this module.
//
// Samples wait for the records of their launches, and are then divided in batches of some seconds (batch.go):
//
//  1. align.go finds the offset between the clocks of the samples and of the launches, and knots.go smooths it.
//  2. pace.go turns the time of launches that overlap into work.
//  3. classes.go sorts the launches into classes that are likely to count alike.
//  4. design.go cuts the launches at the ends of the samples, which gives the matrix of a regression.
//  5. regression.go fits the rate of each class, by non-negative least squares with the priors of prior.go and the
//     weights of noise.go.
//  6. split.go divides the exact count of each sample by those rates, and errors.go says how far off the parts may be.
//
// Only the sums of the rows outlive a batch. Each has its error as a sketch (sketch.go), from which follow the error
// of any set of rows, and the groups of groups.go. README.md describes the method and its tests.
package fit
