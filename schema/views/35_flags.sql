-- All that needs a look.

CREATE VIEW flags AS
SELECT setup, split_part(reason, ':', 1) AS problem, submission_id, NULL::bigint AS result_id,
    NULL AS surface, NULL AS site, NULL AS adsorbate, NULL::double precision AS energy_ev, NULL::real AS expected_ev,
    reason || '; accept, move or retract the submission' AS explanation
FROM submissions WHERE status = 'held'
UNION ALL
SELECT s.name, p.problem, r.submission_id, r.result_id, r.surface, r.site, r.adsorbate, r.energy_ev,
    CASE WHEN r.flag = 'outlier' THEN r.predicted_ev ELSE now.model_ev END,
    CASE p.problem
        WHEN 'outlier' THEN 'far from its prediction; retract or accept the result'
        WHEN 'disagreement' THEN 'repeated results differ by over 0.1 eV; retract the wrong one, or accept each'
        ELSE r.reason
    END
FROM setup s
CROSS JOIN results_at(s.id, s.version) r
-- A setup's first results met no prediction, so each is also compared with the model that has seen it.
LEFT JOIN current_model fit ON (fit.setup_id, fit.method) = (s.id, 'joint')
LEFT JOIN LATERAL (
    SELECT model_ev, model_sd_ev FROM prediction
    WHERE (model_id, adsorbate_id, surface_id) = (fit.model_id, r.adsorbate_id, r.surface_id) OFFSET 0
) c ON r.status = 'used',
LATERAL (
    SELECT coalesce(
        array_position('{1,2,4,8,16,32,64,128,256,512}', r.sites),
        (SELECT n FROM generate_subscripts(c.model_ev, 1) n WHERE r.sites & (1 << (n - 1)) > 0 ORDER BY c.model_ev[n] LIMIT 1)
    ) AS number
) lowest_site,
LATERAL (SELECT c.model_ev[number], c.model_sd_ev[number]) now,
LATERAL (
    SELECT CASE
        WHEN r.status IN ('retracted', 'duplicate') OR r.flag = 'accepted' THEN NULL
        WHEN r.reason LIKE 'implausible:%' THEN 'implausible'
        WHEN r.status = 'held' AND r.reason LIKE 'mismatch%' THEN 'mismatch'
        WHEN r.status = 'held' AND r.reason LIKE 'needs%' THEN 'missing reference'
        WHEN r.flag IS NOT NULL THEN r.flag
        WHEN is_outlier(r.energy_ev, now.model_ev, now.model_sd_ev) THEN 'outlier'
    END AS problem
) p
WHERE p.problem IS NOT NULL;

COMMENT ON VIEW flags IS 'All that needs a look. `screening retract`, `accept` or `move` clears a line.';
COMMENT ON COLUMN flags.setup IS 'The setup that the result is in.';
COMMENT ON COLUMN flags.problem IS 'Of a whole submission: shifted or wrong unit. Of a row: outlier, disagreement, implausible, mismatch or missing reference.';
COMMENT ON COLUMN flags.submission_id IS 'The submission that holds the result.';
COMMENT ON COLUMN flags.result_id IS 'NULL for a whole submission.';
COMMENT ON COLUMN flags.surface IS 'As in the view results.';
COMMENT ON COLUMN flags.site IS 'As in the view results.';
COMMENT ON COLUMN flags.adsorbate IS 'As in the view results.';
COMMENT ON COLUMN flags.energy_ev IS 'The result, in eV.';
COMMENT ON COLUMN flags.expected_ev IS 'What the model expected, in eV.';
COMMENT ON COLUMN flags.explanation IS 'What is wrong, and what can be done.';
