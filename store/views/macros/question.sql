-- What listeners were asked: what the trial states, else what its study does, else whether it is one speaker.
CREATE MACRO question_asked(of_trial, of_study) AS coalesce(of_trial, of_study, 'identity');
