"""The numerical engine behind Gaussian GWR and MGWR.

Every local statistic is made of the weighted sums of `neighbourhoods`. For large tables, `tiles`,
`radii` and `stencil` skip far stations and sum near ones through moments. `local_systems` solves
all stations and bandwidths at once for the searches (`search`, `term_search`, `whole_model`).
MGWR's equations are solved by `backfitting` or `direct`, and its large-table inference comes from
`probes`. `folds` is a quick route for validation. Results do not depend on the number of `threads`.
"""
